// Package contract holds the contract that dfogen uses by default: the facts
// that dfogen pin wrote, and this project's own scenarios.
package contract

import "embed"

// FS is the contract folder.
//
//go:embed *.json served rules scenarios
var FS embed.FS

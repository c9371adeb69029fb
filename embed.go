// Package dfogen holds the parts of this module that the dfogen command
// carries as text. It is at the root because go:embed cannot reach a parent
// folder. The command is in cmd/dfogen and the client in runtime/dfo.
package dfogen

import "embed"

// Module is the path of this module.
const Module = "github.com/dfogen/dfogen"

// GoMod is this module's go.mod: the library versions that the runtime is tested with.
//
//go:embed go.mod
var GoMod []byte

// GoSum is this module's go.sum.
//
//go:embed go.sum
var GoSum []byte

// Runtime holds the folder runtime/. A pattern cannot exclude files, so the
// tests are here too, and package output leaves them out of a copy.
//
//go:embed runtime
var Runtime embed.FS

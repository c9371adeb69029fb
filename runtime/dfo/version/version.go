// Package version holds the one version that dfogen and its runtime share.
package version

// Version goes into lock files and into the client header.
const Version = "0.2.0"

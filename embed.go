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

// Runtime holds the sources under runtime/, without their tests. A pattern
// cannot exclude, so each line spells "does not end in _test.go" for one depth.
// A test names any source that they miss.
//
//go:embed runtime/*/*[^t].go runtime/*/*[^s]t.go runtime/*/*[^_]???t.go
//go:embed runtime/*/*/*[^t].go runtime/*/*/*[^s]t.go runtime/*/*/*[^_]???t.go
//go:embed runtime/*/*/*/*[^t].go runtime/*/*/*/*[^s]t.go runtime/*/*/*/*[^_]???t.go
//go:embed runtime/replay/*.json
var Runtime embed.FS

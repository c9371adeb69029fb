// Package golden tests the generator on small contracts, one behaviour each.
//
// A case is a folder. Its contract/ holds the files in which it differs from
// the case empty, and its out/ the packages in which the output then differs,
// with warnings.txt when there are warnings. The outputs are part of the
// module, so they are compiled, vetted and linted, and the tests here call
// them. To rewrite them:
//
//	go test ./gen/emit -update
package golden

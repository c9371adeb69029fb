// Package property tests the packages in out/ on random values of the
// contract's schemas, and on the bodies of recorded scenarios.
package property

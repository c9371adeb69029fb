// Package dfo is a client of the Development Finance Observatory's API.
//
// [Client.Search] turns a question into an [Answer]. Where the question can be
// read in several ways the answer has a [Gap], which [Answer.Choose] settles.
// [Answer.Fetch] builds and downloads the data as a [Dataset], whose [Ref]
// fetches the same versions again through [Client.FetchRef]. Package table
// reads a dataset's rows, and [Client.API] reaches every other operation.
//
// A failed call returns an [*Error], which [errors.Is] matches to one of the
// Err constants. The exception is a cancelled call, which returns an error that
// matches [context.Canceled].
package dfo

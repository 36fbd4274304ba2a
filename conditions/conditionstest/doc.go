// Package conditionstest helps operator authors test their status reporting.
//
// A [Story] plays reports, time and restarts through the state machine and compares the status
// with what you expect. [KeepsContract] and [PassesCI] check a whole history. A [Server] stands in
// for the API server under a reporter or a writer, and is strict where the generated fake
// clientsets are not.
package conditionstest

// T is the part of [testing.T] that this package uses.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

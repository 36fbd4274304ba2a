// Package update writes the status of any Kubernetes object without losing the write.
//
// [Status] makes one change. A [Writer] takes changes to one object from many goroutines and
// sends them in batches. Both read the live object, run a mutation on it and write the status
// if it differs, and both keep one promise: a nil error means that the server has it.
//
// # Mutations
//
// A mutation may run more than once, each time on a fresh copy of the live object: after a
// conflict, after an error that may pass, and after a lost reply. In the last case the server may
// already hold the earlier result, so a mutation should set things rather than add to them.
// It runs on the caller's goroutine while other callers wait, so it should be quick, and must not
// call the same Writer or keep the object. Changes outside the status are not stored.
//
// # Errors
//
// Conflicts, throttling, server errors and broken connections are retried, with jitter and no
// sooner than Retry-After, until the context ends. A context without a deadline gets 30 seconds.
// The error is then the context's, with the last failure wrapped beside it. Such a timeout is
// ambiguous: a request that was under way may still have been stored.
//
// Errors that retrying cannot mend are returned at once. They match one of this package's Err
// variables, say the remedy, and still satisfy predicates such as apierrors.IsForbidden.
// An error from the mutation is returned as it is, and nothing of that mutation is stored.
package update

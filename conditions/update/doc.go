// Package update writes the status of any Kubernetes object without losing the write.
//
// [Status] makes one change. A [Writer] takes changes to one object from many goroutines and
// sends them in batches. Both read the live object, run your function on it, and write the status
// if it differs. A nil error means that the server has that status.
//
// A [Resource] is for the reconciler of a custom resource. At the end of each reconcile it evaluates
// the reports, and stores the conditions together with the reconciler's own status fields.
//
// Only the status is stored. A change to the spec or the metadata is dropped, and is no error. The
// server also drops a status field that the CRD's schema lacks; [Result].Object shows what was kept.
// The comparison ignores what the server ignores: fractions of a second, nil against empty lists, and
// the spelling of JSON.
//
// # Mutations
//
// The function that edits the object is called the mutation. It may run more than once, each time
// on a fresh copy of the live object. If a reply was lost, that copy already holds the result of
// the earlier run, so a mutation should set things rather than add to them.
//
// A mutation runs on the caller's goroutine while other callers wait. It should be quick, and must
// not call the same Writer or keep the object. If it returns an error, the update returns that
// error, and the changes of that run are dropped.
//
// # Errors
//
// Conflicts, throttling, server errors, broken connections and requests that hang are retried until
// the context ends. A context without a deadline gets 30 seconds. The error is then the context's,
// with the last failure wrapped beside it. A request that was under way may still have been stored.
//
// The wait between attempts is random, and grows from 10 ms to a second. A request without an answer is
// cancelled after 10 seconds. That limit doubles each time, up to 80 seconds, so that a slow server
// gets to answer.
//
// An API server that is starting up can answer a correct request with 401, 403 or 404. Those are
// believed once they have lasted 5 seconds, which takes four attempts. The exceptions are a 404
// that names the missing object and a refusal by admission control, which are believed at once.
// If the context ends before then, the error matches both the context's and the Err variable, and names
// no remedy.
//
// An error that retrying cannot mend matches one of this package's Err variables, says the remedy,
// and still satisfies predicates such as apierrors.IsForbidden.
package update

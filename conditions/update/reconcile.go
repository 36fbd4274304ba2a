package update

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
)

// Reconcile is one reconcile of one object, from [Resource.Begin] to [Reconcile.End].
type Reconcile[T Object] struct {
	resource *Resource[T]
	// obj is the caller's object, and began a copy of it as it was at Begin.
	obj, began T

	mu      sync.Mutex
	reports []conditions.Report
}

// Report hands in what sources have seen. A later report of a source replaces an earlier one.
//
// A source that does not report was not reached, so its faults stay as they are. While a source that did report
// holds the version, as at a pause or an unfinished step, nothing waits for the others.
func (r *Reconcile[T]) Report(reports ...conditions.Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, report := range reports {
		r.reports = append(slices.DeleteFunc(r.reports, func(old conditions.Report) bool { return old.Source == report.Source }), report)
	}
}

// End stores the status, if it has changed. Defer it directly, with pointers to the reconciler's named results.
// Afterwards the object is as stored. An object that is gone, or was replaced, is no error.
//
// Whatever the reconcile has changed in the object's status is stored too. After a conflict it is merged into the live
// status: objects by key, conditions by type, other lists whole. Where another writer has changed the same value, that
// stays, and the reconcile repeats in a second. Setting one of the library's conditions by hand is an error.
//
// requeueAfter is shortened to what the status needs: at most 30 seconds while anything is not as wanted.
//
// An error in err is recorded as that of the source "Reconcile", unless a report has its text. controller-runtime
// ignores a requeue beside an error, and backs off for up to 16 minutes. So every second error is logged
// and becomes a requeue. A reconcile.TerminalError is Terminal. A panic is recorded and raised again.
//
// A conflict, AlreadyExists, or no report and no error, is a false start: it changes no condition, and repeats in
// a second. After 10 seconds of those, they are recorded.
//
// A context that was cancelled writes nothing, since the process may have lost its lease. One that has expired still
// writes. Failures are retried and named as for [Status].
func (r *Reconcile[T]) End(ctx context.Context, requeueAfter *time.Duration, err *error) {
	p := recover()
	switch {
	case p != nil:
		_, failure := r.end(ctx, 0, fmt.Errorf("panic: %v", p))
		logError(ctx, failure)
		panic(p)
	case requeueAfter == nil || err == nil:
		panic("End needs pointers to the reconciler's results")
	}
	*requeueAfter, *err = r.end(ctx, *requeueAfter, *err)
}

const (
	// repeatAfter gives a cache time to catch up.
	repeatAfter = time.Second
	// falseStartLimit is how long false starts may go on unrecorded.
	falseStartLimit = 10 * time.Second
)

// end takes the reconciler's results, and returns those that it should have.
func (r *Reconcile[T]) end(ctx context.Context, asked time.Duration, failure error) (time.Duration, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case isNil(r.began) || r.began.GetResourceVersion() == "":
		return 0, errors.Join(failure, errors.New("the object has no resourceVersion: read it before you pass it to Begin"))
	case errors.Is(ctx.Err(), context.Canceled):
		return 0, cmp.Or(failure, ctx.Err())
	}

	id, now := idOf(r.began), r.resource.now()
	past, started := r.resource.memory.recall(id, now)
	next := past.after(now, r.isFalseStart(failure), failure != nil)
	falseStart := !next.falseStartsSince.IsZero() && now.Sub(next.falseStartsSince) < falseStartLimit
	start := past.startFor(r.began)
	if r.obj.GetResourceVersion() != r.began.GetResourceVersion() { // it was read again
		start = nil
	}
	stored, err := r.store(ctx, start, verdict{
		reports: append(slices.Clone(r.reports), reportOf(failure, r.reports)), falseStart: falseStart, started: started,
	})
	switch {
	case stored.Written:
		next.at, next.last, next.replaced, next.unsure = now, stored.Object, stored.replaced, false
	case err != nil:
		next.at, next.unsure = now, true
	case start == nil && !isNil(stored.Object):
		next.last, next.replaced, next.unsure = stored.Object, "", false
	}
	requeueAfter := shorter(asked, stored.requeueAfter)
	if failure != nil && requeueAfter > 0 && !isTerminal(failure) {
		requeueAfter = min(requeueAfter, max(now.Sub(next.errorsSince), repeatAfter))
	}
	requeueInstead := requeueAfter > 0 && past.errorReturned
	switch {
	case err != nil && isTerminal(failure): // it would keep the write from being tried again
		logError(ctx, failure)
	case err != nil:
		err = errors.Join(failure, err)
	case falseStart && !slices.ContainsFunc(split(failure), isNoRace):
	case requeueInstead, requeueAfter > 0 && isTerminal(failure):
		logError(ctx, failure)
	default:
		err = failure
	}
	next.errorReturned = err != nil
	r.resource.memory.keep(id, next)
	if err != nil {
		return 0, err
	}
	return requeueAfter, nil
}

// after returns what is to be remembered of a reconcile that ends now.
func (r remembered) after(now time.Time, falseStart, failed bool) remembered {
	extend := func(since time.Time, goesOn bool) time.Time {
		if goesOn {
			return status.Earliest(since, now)
		}
		return time.Time{}
	}
	r.falseStartsSince, r.errorsSince = extend(r.falseStartsSince, falseStart), extend(r.errorsSince, failed)
	if falseStart || failed {
		r.at = now
	}
	return r
}

// shorter returns the shorter of two requeues. Zero is none.
func shorter(a, b time.Duration) time.Duration {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}

// logError uses the context's logger, which is the reconciler's own.
func logError(ctx context.Context, err error) {
	if err != nil {
		klog.FromContext(ctx).Error(err, "Reconciler error")
	}
}

// isFalseStart reports whether the reconcile has only run into a cache that is behind, or has not begun its work,
// as when it adds a finalizer and returns.
func (r *Reconcile[T]) isFalseStart(failure error) bool {
	didNothing := len(r.reports) == 0 && failure == nil && r.began.GetDeletionTimestamp() == nil
	return didNothing || slices.ContainsFunc(split(failure), isRace) || slices.ContainsFunc(r.reports, lostARace)
}

func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

func isNoRace(err error) bool { return !isRace(err) }

var raceInApply = regexp.MustCompile(`^` + status.ApplyFailedPrefix + `.*(Operation cannot be fulfilled on |" already exists)`)

func lostARace(r conditions.Report) bool {
	return isRace(r.Err) || slices.ContainsFunc(r.Parts, lostARace) ||
		slices.ContainsFunc(r.Findings, func(f conditions.Finding) bool { return raceInApply.MatchString(f.Message) })
}

// reconcileSource is the source that reports a reconcile's own error.
const reconcileSource = "Reconcile"

// reportOf returns the report for what a reconcile has returned. It leaves out what the other reports tell already.
func reportOf(failure error, others []conditions.Report) conditions.Report {
	if isTerminal(failure) {
		message := strings.Replace(failure.Error(), terminalPrefix, "", 1)
		return conditions.Report{Source: reconcileSource, Findings: []conditions.Finding{{Effect: conditions.Terminal, Reason: "TerminalError", Message: message}}}
	}
	if slices.ContainsFunc(split(failure), func(err error) bool { return !isReported(err, others) }) {
		return conditions.Report{Source: reconcileSource, Err: failure}
	}
	return conditions.Report{Source: reconcileSource}
}

// isReported reports whether one of the reports tells of the error, or of one that it wraps. A cause that two errors merely
// share, such as "connection refused", is not enough.
func isReported(err error, reports []conditions.Report) bool {
	same := func(told string) bool {
		told = strings.TrimPrefix(told, status.ApplyFailedPrefix)
		return told != "" && strings.HasSuffix(err.Error(), told)
	}
	return slices.ContainsFunc(reports, func(r conditions.Report) bool {
		inError := r.Err != nil && same(r.Err.Error())
		inFinding := slices.ContainsFunc(r.Findings, func(f conditions.Finding) bool { return same(f.Message) })
		return inError || inFinding || errors.Is(r.Err, err) || isReported(err, r.Parts)
	})
}

// split returns the errors that were joined in err.
func split(err error) []error {
	var joined interface{ Unwrap() []error }
	switch {
	case err == nil:
		return nil
	case !errors.As(err, &joined):
		return []error{err}
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, split(part)...)
	}
	return all
}

const terminalPrefix = "terminal error: "

// isTerminal knows controller-runtime's reconcile.TerminalError without importing it: by its Is method and its text.
func isTerminal(err error) bool {
	if err == nil {
		return false
	}
	_, hasIs := err.(interface{ Is(error) bool })
	readsSo := strings.HasPrefix(err.Error(), terminalPrefix) || err.Error() == "nil terminal error"
	if hasIs && readsSo {
		return true
	}
	joined, isJoined := err.(interface{ Unwrap() []error })
	if isJoined {
		return slices.ContainsFunc(joined.Unwrap(), isTerminal)
	}
	return isTerminal(errors.Unwrap(err))
}

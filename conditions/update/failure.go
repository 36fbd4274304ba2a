package update

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/steadystate/steadystate/conditions"
)

// This file reads how a reconcile has gone from its error and its reports.

// isFalseStart reports whether the reconcile has only run into a cache that is behind, or has not begun its work,
// as when it adds a finalizer and returns.
func (r *Reconcile[T]) isFalseStart(failure error) bool {
	didNothing := len(r.reports) == 0 && failure == nil && r.began.GetDeletionTimestamp() == nil
	return didNothing || slices.ContainsFunc(split(failure), isRace) || slices.ContainsFunc(r.reports, lostARace)
}

func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

func isNoRace(err error) bool { return !isRace(err) }

// raceInApply is how a finding of package versioning tells of such an error, of which it keeps only the text.
var raceInApply = regexp.MustCompile(`^its apply failed: .*(Operation cannot be fulfilled on |" already exists)`)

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

// isReported reports whether one of the reports has the text of the error, or of one that it wraps.
func isReported(err error, reports []conditions.Report) bool {
	if err == nil {
		return false
	}
	tells := func(text string) bool { return err.Error() != "" && strings.Contains(text, err.Error()) }
	return isReported(errors.Unwrap(err), reports) || slices.ContainsFunc(reports, func(r conditions.Report) bool {
		inError := r.Err != nil && tells(r.Err.Error())
		inFinding := slices.ContainsFunc(r.Findings, func(f conditions.Finding) bool { return tells(f.Message) })
		return inError || inFinding || isReported(err, r.Parts)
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

package imageimport

import (
	"slices"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/internal/status"
)

// Attempts is the memory of [Source.Retry], by stream. A retry that fails the same way
// leaves no trace on the stream, so the caller keeps this in memory. Nil is a fresh start.
type Attempts map[types.NamespacedName]Attempt

// Attempt is a stream's last try.
type Attempt struct {
	Last time.Time
	// Count is the number of retries, which does not include the import that first failed.
	Count int
}

// RetryPlan is the outcome of [Source.Retry].
type RetryPlan struct {
	// Imports are to be created now: one for each stream that is due, sorted. Each carries its
	// stream's resourceVersion, so that it fails with a conflict rather than undo a newer spec.
	Imports []imagev1.ImageStreamImport
	// Attempts is for the next call. It counts Imports as made and forgets streams that recovered.
	Attempts Attempts
	// Next is when to ask again. Zero means that there is nothing to retry.
	Next time.Time
}

// Retry only plans the requests of [Source.SendRetries], with one backoff for each stream.
// Prefer SendRetries: this plan counts a request as made even if it meets a conflict or is refused.
func (s Source) Retry(streams []imagev1.ImageStream, previous Attempts, now time.Time) RetryPlan {
	plan := RetryPlan{Attempts: Attempts{}}
	for _, failing := range s.failingStreams(streams, now) {
		key := types.NamespacedName{Namespace: failing.stream.Namespace, Name: failing.stream.Name}
		attempt, known := previous[key]
		if !known {
			attempt.Last = slices.MinFunc(failing.retryables, func(a, b retryable) int { return a.failedAt.Compare(b.failedAt) }).failedAt
		}
		attempt = attempt.notAfter(now)
		if !attempt.Last.Add(s.backoff(attempt.Count)).After(now) {
			attempt = Attempt{Last: now, Count: max(attempt.Count, 0) + 1}
			plan.Imports = append(plan.Imports, *newImport(failing.stream, failing.retryables...))
		}
		plan.Attempts[key] = attempt
		plan.Next = status.Earliest(plan.Next, attempt.Last.Add(s.backoff(attempt.Count)))
	}
	return plan
}

// notAfter counts an attempt in the future as made now, so that a server whose clock is a day
// ahead does not put the retry off by a day.
func (a Attempt) notAfter(now time.Time) Attempt {
	if a.Last.After(now) {
		a.Last = now
	}
	return a
}

package imageimport

import (
	"cmp"
	"slices"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Attempts is the memory of the retries so far, by stream. A retry that fails the same way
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

const (
	firstRetry   = time.Minute
	slowestRetry = 30 * time.Minute
)

// Retry plans new imports for failed tags, and for pending ones whose last attempt failed.
// The first is due a minute after the failure, and the wait doubles up to 30 minutes.
//
// A retry never changes the source or the policies of a tag in the stream's spec. What cannot be
// retried without that risk is left out: a whole repository if the stream has any spec tag, and
// a repository's tag that is in the spec without a source.
func (s Source) Retry(streams []imagev1.ImageStream, previous Attempts, now time.Time) RetryPlan {
	plan := RetryPlan{Attempts: Attempts{}}
	skip := newSkipList(s.Skip)
	for i := range streams {
		stream := &streams[i]
		key := types.NamespacedName{Namespace: stream.Namespace, Name: stream.Name}
		if _, twice := plan.Attempts[key]; twice || skip.stream(namesOf(stream)) {
			continue
		}
		spec, failedAt := request(stream, readTags(stream, skip), now)
		if spec.Repository == nil && len(spec.Images) == 0 {
			continue
		}

		attempt, known := previous[key]
		if !known {
			attempt.Last = failedAt
		}
		if attempt.Last.After(now) {
			attempt.Last = now
		}
		if !attempt.due().After(now) {
			attempt = Attempt{Last: now, Count: max(attempt.Count, 0) + 1}
			plan.Imports = append(plan.Imports, imagev1.ImageStreamImport{
				TypeMeta:   metav1.TypeMeta{APIVersion: imagev1.GroupVersion.String(), Kind: "ImageStreamImport"},
				ObjectMeta: metav1.ObjectMeta{Namespace: stream.Namespace, Name: stream.Name, ResourceVersion: stream.ResourceVersion},
				Spec:       spec,
			})
		}
		plan.Attempts[key] = attempt
		if plan.Next.IsZero() || attempt.due().Before(plan.Next) {
			plan.Next = attempt.due()
		}
	}
	slices.SortFunc(plan.Imports, func(a, b imagev1.ImageStreamImport) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return plan
}

func (a Attempt) due() time.Time {
	return a.Last.Add(min(firstRetry<<min(max(a.Count, 0), 10), slowestRetry))
}

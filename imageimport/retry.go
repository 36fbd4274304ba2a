package imageimport

import (
	"cmp"
	"slices"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
)

// Retries is what became of the retries so far. A retry that is refused, or that fails the same way
// again, leaves no trace on the stream, so a controller keeps this in memory. It never changes once
// it is returned, and a restart loses only the backoff.
type Retries struct {
	// Next is when to reconcile again. Zero means that there is nothing to retry.
	Next time.Time

	tags map[tagKey]tagRetry
}

// tagKey names a tag, or with an empty name the stream's repository.
type tagKey struct{ namespace, stream, name string }

// tagRetry is the backoff of one tag, and the server's answer to its last retry.
type tagRetry struct {
	attempt Attempt
	from    string // the image that was asked for
	err     error
}

// nextPass is long enough for a cache to catch up with a write.
const nextPass = time.Second

// SendRetries retries the failed tags that are due, and the pending ones whose last attempt failed.
// It hands each request to create, which sends it and returns the server's error as it came.
// Store the result in [Source].Retries, for [Source.Report] and for the next call.
//
// A tag's first retry is due a minute after its failure, and the wait doubles up to
// [Source].MaxRetryInterval. A stream's due tags share one request. Its answer decides what follows:
//
//   - After a conflict, as when the stream was just written, the tags are due again in a second.
//   - One tag can get the whole request refused, say because its registry is no longer allowed.
//     The tags are then asked for one by one, so that the others are repaired.
//   - After any other error, such as an API server that is down, they are due again in a minute.
//
// Any error but a conflict shows in the report, beside the tag's own.
//
// A retry never changes the source or the policies of a tag in the stream's spec. What cannot be
// retried without that risk is left out: a whole repository if the stream has any spec tag, and
// a repository's tag that is in the spec without a source.
//
// An admin can then remove the stream's annotation openshift.io/image.dockerRepositoryCheck. OpenShift
// imports the repository again, and may overwrite a spec tag that has the name of one of its tags.
//
// A spec tag is asked for exactly as it is. The stream's annotation
// openshift.io/image.insecureRepository is not added, since OpenShift applies it only to the
// repository. A repository's tag that is not in the spec is asked for alone, and the server adds it to
// the spec even if the retry fails. After dockerImageRepository is corrected, that tag can show the old
// source's error until its next retry.
//
// Each request carries its stream's resourceVersion, so it fails with a conflict rather than undo a
// newer spec. Fake clients refuse that field on create; clear it in such tests.
func (s Source) SendRetries(streams []imagev1.ImageStream, now time.Time, create func(*imagev1.ImageStreamImport) error) *Retries {
	retries := &Retries{tags: map[tagKey]tagRetry{}}
	for _, failing := range s.failingStreams(streams, now) {
		var due []retryable
		for _, r := range failing.retryables {
			retries.tags[r.key] = s.Retries.resume(r, now)
			if !s.dueAt(retries.tags[r.key]).After(now) {
				due = append(due, r)
			}
		}
		for key, err := range send(failing.stream, due, create) {
			retries.tags[key] = retries.tags[key].answered(err, now)
		}
	}
	for key, retry := range retries.tags {
		next := status.Latest(s.dueAt(retry), now.Add(nextPass))
		if (retry.err == nil) != (s.Retries.of(key).err == nil) { // a report made before this call is out of date
			next = now.Add(nextPass)
		}
		retries.Next = status.Earliest(retries.Next, next)
	}
	return retries
}

// send returns the server's answer for each tag.
func send(stream *imagev1.ImageStream, due []retryable, create func(*imagev1.ImageStreamImport) error) map[tagKey]error {
	if len(due) == 0 {
		return nil
	}
	shared := create(newImport(stream, due...))
	answers := map[tagKey]error{}
	for _, r := range due {
		answers[r.key] = shared
		if isRefusal(shared) && len(due) > 1 {
			answers[r.key] = create(newImport(stream, r))
		}
	}
	return answers
}

// isRefusal reports whether the server, a quota or a webhook has read the request and said no.
func isRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

func (r *Retries) of(key tagKey) tagRetry {
	if r == nil {
		return tagRetry{}
	}
	return r.tags[key]
}

// resume goes on with a tag's backoff. One that was skipped or healthy in the last pass, or has
// another source now, starts afresh: with an error from an hour ago, it is due at once.
func (r *Retries) resume(tag retryable, now time.Time) tagRetry {
	retry := r.of(tag.key)
	if retry.attempt == (Attempt{}) || retry.from != tag.image.From.Name {
		retry = tagRetry{attempt: Attempt{Last: tag.failedAt}, from: tag.image.From.Name}
	}
	retry.attempt = retry.attempt.notAfter(now)
	return retry
}

// answered records the answer to a retry. Only one that the server has acted on, by importing or
// by refusing, makes the next wait longer.
func (t tagRetry) answered(err error, now time.Time) tagRetry {
	switch {
	case apierrors.IsConflict(err):
		return t
	case err == nil, isRefusal(err):
		t.attempt.Count++
	}
	t.attempt.Last, t.err = now, err
	return t
}

func (s Source) dueAt(t tagRetry) time.Time {
	if t.err != nil && !isRefusal(t.err) {
		return t.attempt.Last.Add(s.backoff(0))
	}
	return t.attempt.Last.Add(s.backoff(t.attempt.Count))
}

// backoff is the wait after so many retries: 1, 2, 4, 8, 16, 30, 30 minutes by default.
func (s Source) backoff(retries int) time.Duration {
	const maxDoublings = 20 // two years, and far from an overflow
	limit := cmp.Or(max(s.MaxRetryInterval, 0), 30*time.Minute)
	return min(time.Minute<<min(max(retries, 0), maxDoublings), limit)
}

// withError adds the error of a failing tag's last retry. If the server refuses the registry, that
// becomes the cause: publishing an image that was not found would no longer help.
func (r *Retries) withError(t Tag) Tag {
	retry := r.of(tagKey{t.Namespace, t.Stream, cmp.Or(t.AliasOf, t.Name)})
	if retry.err == nil || !t.Failing() {
		return t
	}
	t.Message = text.Cut(t.Message, maxErrorBytes/3) + "; the retry failed: " + retry.err.Error()
	cause := classify("", retry.err.Error(), retry.from)
	if slices.Contains([]Cause{CauseBlocked, CauseQuota, CauseInvalidName}, cause) { // any other would be about the API server
		t.Cause = cause
	}
	return t
}

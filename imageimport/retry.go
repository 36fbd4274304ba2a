package imageimport

import (
	"cmp"
	"errors"
	"slices"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
)

// Retries is what became of the retries so far. A retry that is refused, or that fails the same way again, leaves no trace on
// the stream, so a controller keeps this in memory. It never changes once it is returned, and a restart loses only the backoff.
type Retries struct {
	// Next is when to reconcile again. Zero means that there is nothing to retry.
	Next time.Time

	tags map[tagKey]tagRetry
}

// tagRetry is the backoff of one tag.
type tagRetry struct {
	// from is the image that is asked for.
	from string
	// last is when the tag failed or was last asked for. It is due again after wait.
	last time.Time
	wait time.Duration
	// attempts counts its retries. conflicts counts those in a row that met one, and are no attempts.
	attempts, conflicts int
	// alone is set once a request for the tag has failed as a whole. It then shares none with other tags.
	alone bool
	// err is the answer to show in reports.
	err error
}

func (t tagRetry) due() time.Time { return t.last.Add(t.wait) }

const (
	// nextPass is long enough for a cache to catch up with a write.
	nextPass = time.Second
	// usualConflicts are more than an import or an apply beside the retry causes.
	usualConflicts = 4
)

// SendRetries retries the failed spec tags that are due, and the pending ones whose last attempt failed.
// It hands each request to create, which sends it and returns the server's error as it came.
// Store the result in [Source].Retries, for [Source.Report] and for the next call.
//
// A tag's first retry is due a minute after its failure, and the wait doubles up to [Source].MaxRetryInterval.
// A call makes at most one request for each stream, first for the tags that have been due for longest. A stream's due
// tags share that request. The answer decides what follows:
//
//   - After a conflict, as when the stream was just written, the tags are due again in a second. That wait doubles too.
//   - One tag can get the whole request refused, or make it time out. So after any other error the
//     tags are asked for one at a time, and each has its own wait.
//   - A timeout takes the server 34 seconds, so it also ends the call. What is left is due in a second.
//
// A tag's report shows the error of its last retry, and conflicts that go on.
//
// A retry repeats a spec tag exactly, so it never changes a stream's spec. Nothing of a dockerImageRepository
// is retried, since every way to do that would. The report tells the admin how to have it imported again.
//
// Each request carries its stream's resourceVersion, so it fails with a conflict rather than undo a
// newer spec. Fake clients refuse that field on create.
func (s Source) SendRetries(streams []imagev1.ImageStream, now time.Time, create func(*imagev1.ImageStreamImport) error) *Retries {
	failing := s.retryables(streams, now)
	retries := &Retries{tags: make(map[tagKey]tagRetry, len(failing))}
	for key, tag := range failing {
		retries.tags[key] = s.resume(tag, now)
	}
	for _, tags := range retries.dueRequests(failing, now) {
		err := create(newImport(tags))
		for _, tag := range tags {
			retries.tags[tag.key()] = s.answered(retries.tags[tag.key()], err, len(tags) > 1, now)
		}
		if isTimeout(err) {
			break
		}
	}
	for key, retry := range retries.tags {
		next := status.Latest(retry.due(), now.Add(nextPass))
		if (retry.err == nil) != (s.Retries.of(key).err == nil) { // a report made before this call is out of date
			next = now.Add(nextPass)
		}
		retries.Next = status.Earliest(retries.Next, next)
	}
	return retries
}

// dueRequests returns the tags of each request to make now. A stream gets only one, since an import
// changes its resourceVersion. The tag that has waited longest goes first, so none starves another.
func (r *Retries) dueRequests(failing map[tagKey]retryable, now time.Time) [][]retryable {
	var due []tagKey
	for key, retry := range r.tags {
		if !retry.due().After(now) {
			due = append(due, key)
		}
	}
	slices.SortFunc(due, func(a, b tagKey) int {
		return cmp.Or(r.tags[a].due().Compare(r.tags[b].due()), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.stream, b.stream), cmp.Compare(a.name, b.name))
	})

	var requests [][]retryable
	position := map[*imagev1.ImageStream]int{}
	for _, key := range due {
		tag := failing[key]
		i, hasRequest := position[tag.stream]
		switch {
		case !hasRequest:
			position[tag.stream], requests = len(requests), append(requests, []retryable{tag})
		case !r.tags[key].alone && !r.tags[requests[i][0].key()].alone:
			requests[i] = append(requests[i], tag)
		}
	}
	return requests
}

// isTimeout reports whether the server or the client has given up waiting.
func isTimeout(err error) bool {
	var timeout interface{ Timeout() bool }
	clientGaveUp := errors.As(err, &timeout) && timeout.Timeout()
	return clientGaveUp || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}

func (r *Retries) of(key tagKey) tagRetry {
	if r == nil {
		return tagRetry{}
	}
	return r.tags[key]
}

// resume goes on with a tag's backoff. One that was skipped or healthy in the last pass, or has
// another source now, starts afresh: with an error from an hour ago, it is due at once. A time in the
// future counts as now, so that a server whose clock is a day ahead does not put the retry off by a day.
func (s Source) resume(tag retryable, now time.Time) tagRetry {
	retry := s.Retries.of(tag.key())
	if retry.wait == 0 || retry.from != tag.spec.From.Name {
		retry = tagRetry{from: tag.spec.From.Name, last: tag.failedAt, wait: s.backoff(time.Minute, 0)}
	}
	if retry.last.After(now) {
		retry.last = now
	}
	return retry
}

// answered records the answer to a request for the tag, which it may have shared with others.
func (s Source) answered(t tagRetry, err error, shared bool, now time.Time) tagRetry {
	switch {
	case apierrors.IsConflict(err):
		t.last, t.wait = now, s.backoff(nextPass, t.conflicts)
		t.conflicts++
		if t.conflicts > usualConflicts {
			t.err = err
		}
	case err != nil && shared: // the error may be another tag's
		t.last, t.wait, t.conflicts, t.alone = now, nextPass, 0, true
	default:
		t.attempts++
		t.last, t.wait, t.conflicts, t.err = now, s.backoff(time.Minute, t.attempts), 0, err
		t.alone = t.alone || err != nil
	}
	return t
}

// backoff doubles the first wait so many times: 1, 2, 4, 8, 16, 30, 30 minutes by default.
func (s Source) backoff(first time.Duration, doublings int) time.Duration {
	const maxDoublings = 20 // two years from a minute, and far from an overflow
	limit := cmp.Or(max(s.MaxRetryInterval, 0), 30*time.Minute)
	return min(first<<min(doublings, maxDoublings), limit)
}

// withError adds the error of a failing tag's last retry. If the server refuses the registry, that
// becomes the cause: publishing an image that was not found would no longer help.
func (r *Retries) withError(t Tag) Tag {
	retry := r.of(tagKey{t.Namespace, t.Stream, cmp.Or(t.AliasOf, t.Name)})
	if retry.err == nil || !t.Failing() {
		return t
	}
	outcome := "; the retry failed: "
	if apierrors.IsConflict(retry.err) {
		outcome = "; its retries keep meeting conflicts, as if something keeps changing the stream: "
	}
	t.Message = text.Cut(t.Message, maxErrorBytes/3) + outcome + text.Redact(retry.err.Error())
	cause := classify("", retry.err.Error(), retry.from)
	if slices.Contains([]Cause{CauseBlocked, CauseQuota, CauseInvalidName}, cause) { // any other would be about the API server
		t.Cause = cause
	}
	return t
}

// retryable is a spec tag whose import has failed.
type retryable struct {
	stream   *imagev1.ImageStream
	spec     *imagev1.TagReference
	failedAt time.Time
}

// tagKey names a tag.
type tagKey struct{ namespace, stream, name string }

func (r retryable) key() tagKey { return tagKey{r.stream.Namespace, r.stream.Name, r.spec.Name} }

// retryables returns the tags that are safe to ask for again.
//
// The server copies whatever it is asked to import into the spec. So a request only ever repeats a spec
// tag. Each request also marks the stream's repository as imported, so none is made while that is pending.
func (s Source) retryables(streams []imagev1.ImageStream, now time.Time) map[tagKey]retryable {
	found := map[tagKey]retryable{}
	skip := newSkipList(s.Skip)
	for _, p := range s.pair(streams) {
		if p.live == nil || repositoryPending(p.live) {
			continue
		}
		tags, _ := readTags(p.live, skip)
		for _, tag := range tags {
			if !tag.needsAttention() || tag.phase == importing || !tag.importable() {
				continue
			}
			// A tag that was edited after its error is being imported right now, however old the error is.
			r := retryable{p.live, tag.spec, now}
			if tag.phase == failed {
				r.failedAt = tag.failure().LastTransitionTime.Time
			}
			found[r.key()] = r
		}
	}
	return found
}

// newImport asks for tags of one stream, exactly as its spec has them. It carries the stream's
// resourceVersion, so that it fails with a conflict rather than undo a newer spec.
func newImport(tags []retryable) *imagev1.ImageStreamImport {
	stream := tags[0].stream
	request := &imagev1.ImageStreamImport{
		TypeMeta:   metav1.TypeMeta{APIVersion: imagev1.GroupVersion.String(), Kind: "ImageStreamImport"},
		ObjectMeta: metav1.ObjectMeta{Namespace: stream.Namespace, Name: stream.Name, ResourceVersion: stream.ResourceVersion},
		Spec:       imagev1.ImageStreamImportSpec{Import: true},
	}
	for _, tag := range tags {
		request.Spec.Images = append(request.Spec.Images, imagev1.ImageImportSpec{
			From: corev1.ObjectReference{Kind: "DockerImage", Name: tag.spec.From.Name}, To: &corev1.LocalObjectReference{Name: tag.spec.Name},
			ImportPolicy: tag.spec.ImportPolicy, ReferencePolicy: tag.spec.ReferencePolicy,
		})
	}
	return request
}

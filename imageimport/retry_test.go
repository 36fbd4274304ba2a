package imageimport_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

var errConflict = apierrors.NewConflict(imagev1.Resource("imagestream"), "s", errors.New("the image stream was updated"))

var errTimeout = apierrors.NewTimeoutError("request did not complete within requested timeout", 0)

// notAllowed is how the image API refuses a request with an image from a registry that is not allowed.
func notAllowed(position int, registry string) error {
	return apierrors.NewInvalid(schema.GroupKind{Group: imagev1.GroupName, Kind: "ImageStreamImport"}, "s", field.ErrorList{field.Forbidden(
		field.NewPath("spec", "images").Index(position).Child("from", "name"),
		fmt.Sprintf("importing images from registry %q is forbidden: registry %[1]q not allowed by whitelist", registry))})
}

// controller runs the loop: it sends the retries, and reports.
type controller struct {
	*conditionstest.Story
	source imageimport.Source
	// answer plays the server. Nil accepts everything.
	answer func(*imagev1.ImageStreamImport) error
}

func newController(t *testing.T) *controller {
	return &controller{Story: conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"imports"}})}
}

// reconcile returns the tags of each request that it made.
func (c *controller) reconcile(given ...imagev1.ImageStream) (requests []string) {
	c.source.Retries = c.source.SendRetries(given, c.Now(), func(request *imagev1.ImageStreamImport) error {
		var tags []string
		for _, image := range request.Spec.Images {
			tags = append(tags, image.To.Name)
		}
		requests = append(requests, strings.Join(tags, " "))
		if c.answer == nil {
			return nil
		}
		return c.answer(request)
	})
	c.Report(asItIs(c.source, given...))
	return requests
}

func (c *controller) wait() time.Duration { return c.source.Retries.Next.Sub(c.Now()) }

// untilRetry follows Next until a request is made, and returns how long that took.
func (c *controller) untilRetry(t *testing.T, stream imagev1.ImageStream) time.Duration {
	start := c.Now()
	for range 3 {
		require.Positive(t, c.wait())
		c.Advance(c.wait())
		if len(c.reconcile(stream)) > 0 {
			return c.Now().Sub(start)
		}
	}
	require.FailNow(t, "it wakes and does not retry")
	return 0
}

func failedTags(names ...string) imagev1.ImageStream {
	stream := fx.Stream("s")
	for _, name := range names {
		fx.Wants(name, 2)(&stream)
		fx.NotFound(name)(&stream)
	}
	return stream
}

func TestTheAnswerSetsTheNextRetry(t *testing.T) {
	const minute = time.Minute
	down := apierrors.NewServiceUnavailable("the server is down")
	tests := []struct {
		name    string
		longest time.Duration
		answers []error
		want    []time.Duration
	}{
		{"the wait doubles up to half an hour", 0, make([]error, 6), []time.Duration{2 * minute, 4 * minute, 8 * minute, 16 * minute, 30 * minute, 30 * minute}},
		{"or up to the setting", 10 * minute, make([]error, 5), []time.Duration{2 * minute, 4 * minute, 8 * minute, 10 * minute, 10 * minute}},
		{"a negative setting is the default", -1, make([]error, 1), []time.Duration{2 * minute}},
		{"conflicts have a short backoff of their own", 0, []error{nil, errConflict, errConflict, nil, errConflict}, []time.Duration{2 * minute, time.Second, 2 * time.Second, 4 * minute, time.Second}},
		{"any other error counts as an attempt", 0, []error{notAllowed(0, "r"), down, errTimeout}, []time.Duration{2 * minute, 4 * minute, 8 * minute}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c, answers := newController(t), append(slices.Clone(tt.answers), nil)
			c.source.MaxRetryInterval = tt.longest
			c.answer = func(*imagev1.ImageStreamImport) error {
				answer := answers[0]
				answers = answers[1:]
				return answer
			}
			require.Len(t, c.reconcile(failedTags("a")), 1, "an old failure is due at once")
			var got []time.Duration
			for range tt.answers {
				got = append(got, c.untilRetry(t, failedTags("a")))
			}
			assert.Empty(t, cmp.Diff(tt.want, got))
		})
	}
}

func TestTheFirstRetryWaitsAMinute(t *testing.T) {
	failedIn := func(d time.Duration) imagev1.ImageStream {
		stream := failedTags("a")
		stream.Status.Tags[0].Conditions[0].LastTransitionTime.Time = newController(t).Now().Add(d)
		return stream
	}
	for name, stream := range map[string]imagev1.ImageStream{
		"after a failure": failedIn(0),
		"and no longer if the error is in the future": failedIn(24 * time.Hour),
		"for a pending tag, however old its error":    fx.Stream("s", fx.Wants("a", 3), fx.NotFound("a")),
	} {
		t.Run(name, func(t *testing.T) {
			c := newController(t)
			assert.Empty(t, c.reconcile(stream))
			assert.Equal(t, time.Minute, c.untilRetry(t, stream))
		})
	}
}

func TestATagHasItsOwnBackoff(t *testing.T) {
	c, stream := newController(t), failedTags("a", "b")
	assert.Equal(t, []string{"a b"}, c.reconcile(stream))
	c.source.Skip = []string{"s:b"}
	assert.Empty(t, c.reconcile(stream))
	c.source.Skip = nil
	assert.Equal(t, []string{"b"}, c.reconcile(stream), "it is due as soon as it is no longer skipped")
	stream.Spec.Tags[0].From.Name = "mirror.example.com/s:a"
	assert.Equal(t, []string{"a"}, c.reconcile(stream), "or has failed with another source")
	c.reconcile(fx.Stream("s"))
	assert.Zero(t, c.source.Retries.Next)
}

func TestARefusedTagDoesNotHoldUpTheOthers(t *testing.T) {
	imports := imagev1.Resource("imagestreamimports")
	tests := []struct {
		name    string
		refusal error
		cause   imageimport.Cause
	}{
		{"its registry is not allowed", notAllowed(0, "r"), imageimport.CauseBlocked},
		{"it is over a quota", apierrors.NewForbidden(imports, "s", errors.New("exceeded quota: images")), imageimport.CauseQuota},
		{"a webhook refuses it", apierrors.NewBadRequest("admission webhook: denied: not signed"), imageimport.CauseNotFound},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			// Each retry that is accepted fails with a new text, which changes the stream.
			c, stream, version := newController(t), failedTags("a", "b", "barred", "c"), 1
			c.answer = func(request *imagev1.ImageStreamImport) error {
				if slices.ContainsFunc(request.Spec.Images, func(image imagev1.ImageImportSpec) bool { return image.To.Name == "barred" }) {
					return tt.refusal
				}
				if request.ResourceVersion != fmt.Sprint(version) {
					return errConflict
				}
				version++
				return nil
			}
			for _, want := range [][]string{{"a b barred c"}, {"a"}, {"b"}, {"barred"}, {"c"}, nil} {
				stream.ResourceVersion = fmt.Sprint(version)
				assert.Equal(t, want, c.reconcile(stream))
				c.Advance(time.Second)
			}
			tags := c.source.Tags(streams{stream})
			assert.Equal(t, tt.cause, tags[2].Cause)
			assert.NotContains(t, tags[0].Message, "retry")
			c.Advance(2 * time.Minute)
			assert.Contains(t, c.Condition(configv1.OperatorDegraded).Message, tt.refusal.Error())

			c.answer = nil
			for range 5 { // one request a pass, and a report after the last
				c.reconcile(stream)
				c.Advance(time.Second)
			}
			assert.NotContains(t, c.Condition(configv1.OperatorDegraded).Message, tt.refusal.Error(), "it goes once a retry is accepted")
		})
	}
}

// registry plays the image API for some streams. A request takes the sum of its tags' times, and is ended after 34 seconds.
type registry struct {
	*controller
	streams streams
	// requests counts all, and longestPass is the most time that one call of SendRetries took.
	requests    int
	longestPass time.Duration
}

// play follows Next for so long.
func play(t *testing.T, given streams, takes func(tag string) time.Duration, d time.Duration) *registry {
	r := &registry{controller: newController(t), streams: given}
	var pass time.Duration
	r.answer = func(request *imagev1.ImageStreamImport) error {
		r.requests++
		var took time.Duration
		for _, image := range request.Spec.Images {
			took += takes(image.To.Name)
		}
		pass += min(took, 34*time.Second)
		if took > 34*time.Second {
			return errTimeout
		}
		stream := &r.streams[slices.IndexFunc(r.streams, func(s imagev1.ImageStream) bool { return s.Name == request.Name })]
		for _, image := range request.Spec.Images {
			stream.Status.Tags = slices.DeleteFunc(slices.Clone(stream.Status.Tags), func(tag imagev1.NamedTagEventList) bool { return tag.Tag == image.To.Name })
			fx.Has(image.To.Name, 2)(stream)
		}
		return nil
	}
	for end := r.Now().Add(d); r.Now().Before(end); r.Advance(max(pass, r.wait(), time.Second)) {
		pass = 0
		r.reconcile(r.streams...)
		r.longestPass = max(r.longestPass, pass)
		if r.source.Retries.Next.IsZero() {
			break
		}
	}
	return r
}

func (r *registry) failing() (names []string) {
	for _, tag := range r.source.Tags(r.streams) {
		if tag.Failing() {
			names = append(names, tag.Name)
		}
	}
	return names
}

func hangsIfSlow(tag string) time.Duration {
	if strings.Contains(tag, "slow") {
		return time.Hour
	}
	return time.Second
}

func TestTagsThatHangStarveNoOthers(t *testing.T) {
	// Together the slow ones take longer than the longest backoff, so one of them is always due.
	var given streams
	for i := range 60 {
		stream := failedTags("a-slow", "good")
		stream.Name = fmt.Sprint("s", i)
		given = append(given, stream)
	}
	r := play(t, given, hangsIfSlow, 2*time.Hour)
	assert.Equal(t, slices.Repeat([]string{"a-slow"}, 60), r.failing())
	assert.LessOrEqual(t, r.longestPass, 34*time.Second+60*time.Second, "a pass has one timeout, and one healthy tag of each stream")
}

func TestAClientsTimeoutEndsThePassToo(t *testing.T) {
	c, other := newController(t), failedTags("b")
	other.Name = "t"
	c.answer = func(*imagev1.ImageStreamImport) error { return fmt.Errorf("creating: %w", context.DeadlineExceeded) }
	assert.Equal(t, []string{"a"}, c.reconcile(failedTags("a"), other))
	c.Advance(c.wait())
	assert.Equal(t, []string{"b"}, c.reconcile(failedTags("a"), other))
}

func TestConflictsThatGoOnBackOffAndShow(t *testing.T) {
	c, made := newController(t), 0
	c.answer = func(*imagev1.ImageStreamImport) error { return errConflict }
	for end := c.Now().Add(time.Hour); c.Now().Before(end); c.Advance(c.wait()) {
		made += len(c.reconcile(failedTags("a")))
	}
	assert.Equal(t, 12, made)
	assert.Contains(t, c.Condition(configv1.OperatorDegraded).Message, "its retries keep meeting conflicts")
}

func TestNeverIsValidInEveryDelay(t *testing.T) {
	const never = conditions.Never
	c := newController(t)
	c.source.MaxRetryInterval, c.source.Delays = never, conditions.Delays{Unavailable: never, Degraded: never, Recovery: never, Stall: never}
	c.reconcile()
	failed := fx.Jenkins(fx.NotFound("2"))
	for range 25 {
		require.Len(t, c.reconcile(failed), 1)
		require.True(t, c.source.Retries.Next.After(c.Now()))
		c.Advance(c.source.Retries.Next.Sub(c.Now()))
		c.Expect(conditionstest.State{Available: true, Version: "1"})
	}
}

func TestInformationalImportsAreNamedAndTurnNothing(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"imports"}})
	report := asItIs(imageimport.Source{}, fx.Jenkins(fx.NotFound("2")))
	report.Role = conditions.Informational
	story.Report(report)
	story.Advance(24 * time.Hour)
	story.Expect(conditionstest.State{Available: true, Version: "1"})
	assert.Contains(t, story.Condition(configv1.OperatorDegraded).Message, "jenkins:2: import failed")
}

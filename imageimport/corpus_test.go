package imageimport_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// step is a stream as OpenShift's own image API and import controller left it.
type step struct {
	Step    string
	Settled bool
	Stream  imagev1.ImageStream
	// Request is the import that led here, if any.
	Request *imagev1.ImageStreamImport
	// Truth is what really happened to some of the tags. The empty name is the repository.
	Truth map[string]imageimport.State
}

func (s step) failed() []string {
	names := slices.Sorted(maps.Keys(s.Truth))
	return slices.DeleteFunc(names, func(name string) bool { return s.Truth[name] != imageimport.Failed })
}

// recording returns one file's steps, and adds the truths that its own labels leave out.
func recording(t *testing.T, path string) []step {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var steps []step
	for line := range strings.Lines(string(data)) {
		var s step
		require.NoError(t, json.Unmarshal([]byte(line), &s))
		steps = append(steps, s)
	}
	require.NotEmpty(t, steps)
	switch filepath.Base(path) {
	case "alias-chain.jsonl":
		steps[0].Truth["c"] = imageimport.NotImported
	case "repository-unlistable.jsonl":
		steps[0].Truth[""] = imageimport.Failed
	case "repository-retry-shapes.jsonl":
		steps[1].Truth["v3"] = imageimport.Failed
	}
	return steps
}

func eachRecording(t *testing.T, check func(t *testing.T, steps []step)) {
	for _, path := range fx.Corpus(t, "imports/*.jsonl") {
		t.Run(filepath.Base(path), func(t *testing.T) { check(t, recording(t, path)) })
	}
}

func tagsByName(stream imagev1.ImageStream) map[string]imageimport.Tag {
	tags := map[string]imageimport.Tag{}
	for _, tag := range (imageimport.Source{}).Tags(streams{stream}) {
		tags[tag.Name] = tag
	}
	return tags
}

func TestCorpusVerdicts(t *testing.T) {
	eachRecording(t, func(t *testing.T, steps []step) {
		for _, s := range steps {
			tags := tagsByName(s.Stream)
			for name, truth := range s.Truth {
				if truth == imageimport.Failed { // a repeated error leaves the stream as if the import were pending
					assert.True(t, tags[name].Failing(), "%s: %+v", s.Step, tags[name])
				} else {
					assert.Equal(t, truth, tags[name].State, "%s: %s", s.Step, name)
				}
			}
			for _, tag := range tags {
				assert.True(t, tag.State != imageimport.Imported || tag.Usable, "%s: %s has no image", s.Step, tag)
				assert.True(t, !tag.Failing() || tag.Name == "" || tag.Cause != imageimport.CauseUnknown, "%s: %s", s.Step, tag.Message)
			}
		}
	})
}

func TestCorpusCauses(t *testing.T) {
	want := map[string]map[string]imageimport.Cause{
		"errors": {
			"unauthorized": imageimport.CauseUnauthorized, "denied": imageimport.CauseUnauthorized, "limited": imageimport.CauseRateLimited,
			"unavailable": imageimport.CauseUnreachable, "gateway": imageimport.CauseUnreachable, "refused": imageimport.CauseUnreachable,
			"emptylist": imageimport.CauseInvalidImage, "artifact": imageimport.CauseInvalidImage, "invalid": imageimport.CauseInvalidImage,
			"expired": imageimport.CauseNotFound, "noname": imageimport.CauseNotFound, "nodigest": imageimport.CauseNotFound,
			"broken": imageimport.CauseRegistryError, "untrusted": imageimport.CauseTLS, "otherplatform": "",
		},
		"http-only":                 {"1": imageimport.CausePlainHTTP},
		"insecure-annotation":       {"1": imageimport.CausePlainHTTP},
		"same-error-for-new-source": {"1": imageimport.CauseBlocked},
	}
	for file, causes := range want {
		t.Run(file, func(t *testing.T) {
			got := map[string]imageimport.Cause{}
			for name, tag := range tagsByName(recording(t, fx.Corpus(t, "imports/"+file+".jsonl")[0])[0].Stream) {
				got[name] = tag.Cause
			}
			assert.Equal(t, causes, got)
		})
	}
}

// Each settled stream meets an upgrade, after those before it in its recording.
func TestCorpusFailureModesKeepTheirWord(t *testing.T) {
	published := conditionstest.State{Available: true, Version: "new"}
	afterFailure := map[imageimport.FailureMode]conditionstest.State{
		imageimport.ReportOnly: published,
		imageimport.Degrade:    {Available: true, Degraded: true, Version: "new"},
		imageimport.Block:      {Available: true, Progressing: true, Degraded: true, Version: "old"},
	}
	eachRecording(t, func(t *testing.T, steps []step) {
		for mode, want := range afterFailure {
			source := imageimport.Source{OnFailure: mode}
			for i, s := range steps {
				if !s.Settled {
					continue
				}
				for history, earlier := range map[string][]step{"alone": nil, "in sequence": steps[:i]} {
					t.Run(string(mode)+"/"+s.Step+"/"+history, func(t *testing.T) {
						story := conditionstest.NewStory(t, conditions.Policy{Release: "old", Sources: []string{"imports"}})
						story.Report(asItIs(source))
						for _, before := range earlier {
							story.Report(asItIs(source, before.Stream))
							story.Advance(10 * time.Minute)
						}
						story.Upgrade("new")
						story.Report(asItIs(source, s.Stream))
						story.Advance(10 * time.Minute)
						if len(s.failed()) == 0 {
							story.Expect(published)
							return
						}
						story.Expect(want)
						degraded := story.Condition(configv1.OperatorDegraded)
						assert.Equal(t, "FailedImageImports", degraded.Reason)
						for _, status := range s.Stream.Status.Tags {
							if s.Truth[status.Tag] == imageimport.Failed {
								assert.Contains(t, degraded.Message, status.Conditions[0].Message)
								assert.Contains(t, degraded.Message, tagsByName(s.Stream)[status.Tag].Cause.Remedy())
							}
						}
					})
				}
			}
		}
	})
}

func TestCorpusRetries(t *testing.T) {
	eachRecording(t, func(t *testing.T, steps []step) {
		for _, s := range steps {
			c, before := newController(t), specTags(&s.Stream)
			var asked []string
			c.answer = func(request *imagev1.ImageStreamImport) error {
				assert.Equal(t, s.Stream.ResourceVersion, request.ResourceVersion)
				assert.Equal(t, before, afterImport(before, request.Spec, nil, everyImage), s.Step)
				for _, image := range request.Spec.Images {
					asked = append(asked, image.To.Name)
				}
				return nil
			}
			c.reconcile(s.Stream)
			c.Advance(time.Minute)
			c.reconcile(s.Stream)
			if s.Settled {
				want := slices.DeleteFunc(s.failed(), func(name string) bool { return before[name].From == nil || before[name].From.Kind != "DockerImage" })
				assert.ElementsMatch(t, want, asked, s.Step)
			}
		}
	})
}

// The proof that retries are safe rests on afterImport, so it must do what the real server did,
// the lost pin and the stored insecure flag included.
func TestCorpusAgreesWithTheModelOfTheServer(t *testing.T) {
	eachRecording(t, func(t *testing.T, steps []step) {
		for i, s := range steps[1:] {
			if s.Request == nil {
				continue
			}
			got, want := afterImport(specTags(&steps[i].Stream), s.Request.Spec, slices.Collect(maps.Keys(tagsByName(s.Stream))), everyImage), specTags(&s.Stream)
			for name, tag := range got {
				if tag.ImportPolicy.ImportMode == "" { // the server's default
					tag.ImportPolicy.ImportMode = imagev1.ImportModeLegacy
				}
				assert.Equal(t, want[name].From, tag.From, s.Step)
				assert.Equal(t, want[name].ImportPolicy, tag.ImportPolicy, s.Step)
			}
			assert.Len(t, got, len(want), s.Step)
		}
	})
}

func everyImage(string) bool { return true }

// recordedStreams returns the streams in a file of the retries' recordings, in order.
func recordedStreams(t *testing.T, name string) streams {
	data, err := os.ReadFile(fx.Corpus(t, "retries/"+name)[0])
	require.NoError(t, err)
	var found streams
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var object struct {
			imagev1.ImageStream
			Items streams
		}
		require.NoError(t, decoder.Decode(&object))
		found = append(append(found, object.ImageStream), object.Items...)
	}
	return slices.DeleteFunc(found, func(s imagev1.ImageStream) bool { return s.Kind != "ImageStream" })
}

func TestCorpusUnskippedTagIsRetriedBeforeItIsDegraded(t *testing.T) {
	recorded := recordedStreams(t, "unskipped.jsonl")
	require.Len(t, recorded, 3)
	pending, failed, repaired := recorded[0], recorded[1], recorded[2]
	healthy := conditionstest.State{Available: true, Version: "1"}

	for _, restart := range []bool{false, true} {
		c := newController(t)
		c.reconcile(pending)
		c.reconcile(failed)
		c.Advance(2 * time.Minute)
		c.Expect(conditionstest.State{Progressing: true, Degraded: true})
		c.source.Skip = []string{"sample"}
		assert.Empty(t, c.reconcile(failed))
		c.Advance(time.Hour)
		c.Expect(healthy)

		if restart {
			c.Restart()
			c.source.Retries = nil
		}
		c.source.Skip = nil
		for _, answer := range []error{errConflict, nil} {
			c.answer = func(*imagev1.ImageStreamImport) error { return answer }
			assert.Equal(t, []string{"latest"}, c.reconcile(failed))
			c.Expect(healthy)
			c.Advance(time.Second)
		}
		c.reconcile(repaired)
		c.Advance(time.Hour)
		c.Expect(healthy)
	}
}

func TestCorpusRefusedRequestIsSplit(t *testing.T) {
	const barred = "127.0.0.1:25501"
	c, stream := newController(t), recordedStreams(t, "refused-whole.json")[0]
	c.answer = func(request *imagev1.ImageStreamImport) error {
		for i, image := range request.Spec.Images {
			if strings.HasPrefix(image.From.Name, barred) {
				return notAllowed(i, barred)
			}
		}
		return nil
	}
	for _, want := range []string{"allowed barred", "allowed", "barred"} {
		assert.Equal(t, []string{want}, c.reconcile(stream))
		c.Advance(time.Second)
	}

	stream.Status.Tags[0].Conditions, stream.Status.Tags[0].Items = nil, []imagev1.TagEvent{{Generation: 2}}
	c.reconcile(stream)
	c.Advance(2 * time.Minute)
	message := c.Condition(configv1.OperatorDegraded).Message
	assert.NotContains(t, message, "two:allowed")
	assert.Contains(t, message, `importing images from registry "`+barred+`" is forbidden`)
	assert.Contains(t, message, imageimport.CauseBlocked.Remedy())
}

// retrySteps returns the stream after each step of a recording in which an earlier release did the wrong thing.
func retrySteps(t *testing.T, name string) (steps streams) {
	data, err := os.ReadFile(fx.Corpus(t, "retries/"+name+".jsonl")[0])
	require.NoError(t, err)
	for line := range strings.Lines(string(data)) {
		var s struct{ Stream imagev1.ImageStream }
		require.NoError(t, json.Unmarshal([]byte(line), &s))
		steps = append(steps, s.Stream)
	}
	return steps
}

func TestCorpusNoRetryAddsToASpec(t *testing.T) {
	given := recordedStreams(t, "failed-retry-adds-spec-tags.jsonl")
	for _, name := range []string{"annotation-removed", "corrected-repository", "deleted-tag-comes-back", "retry-swallows-repository-import"} {
		given = append(given, retrySteps(t, name)...)
	}
	made := 0
	for _, stream := range given {
		for _, request := range requests(imageimport.Source{}, streams{stream}, fx.FailedAt) {
			made++
			assert.Equal(t, specTags(&stream), afterImport(specTags(&stream), request.Spec, nil, everyImage), stream.Name)
		}
	}
	assert.Positive(t, made)
}

func TestCorpusWhatIsNotRetriedHoldsTheVersion(t *testing.T) {
	tests := []struct {
		name   string
		stream imagev1.ImageStream
		says   string
	}{
		{"a repository that is pending", retrySteps(t, "retry-swallows-repository-import")[1], "waiting for the import of its repository"},
		{"a repository's failed tag", retrySteps(t, "annotation-removed")[0], "remove the stream's annotation openshift.io/image.dockerRepositoryCheck"},
		{"a tag that the admin removed from the spec", retrySteps(t, "deleted-tag-comes-back")[1], "oc tag -d"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Empty(t, requests(imageimport.Source{}, streams{tt.stream}, fx.FailedAt))
			report := asItIs(imageimport.Source{}, tt.stream)
			assert.True(t, report.HoldsVersion())
			assert.Contains(t, fmt.Sprint(report.Findings), tt.says)
		})
	}
}

func TestCorpusSlowTagsAreRepaired(t *testing.T) {
	t.Run("sixteen that take 2.5 seconds each", func(t *testing.T) {
		r := play(t, retrySteps(t, "slow-registry-never-repaired")[:1], func(string) time.Duration { return 2500 * time.Millisecond }, 2*time.Minute)
		assert.Empty(t, r.failing())
		assert.Equal(t, 17, r.requests)
	})
	t.Run("one beside a registry that hangs", func(t *testing.T) {
		r := play(t, retrySteps(t, "one-registry-hangs")[:1], hangsIfSlow, 24*time.Hour)
		assert.Equal(t, []string{"slow"}, r.failing())
		assert.Less(t, r.requests, 60)
		assert.Contains(t, r.Condition(configv1.OperatorDegraded).Message, errTimeout.Error())
	})
}

func TestCorpusAStaleCachePublishesNothing(t *testing.T) {
	steps := retrySteps(t, "stale-cache-publishes")
	returned := steps[0]
	sent := imagev1.ImageStream{ObjectMeta: metav1.ObjectMeta{Name: returned.Name}, Spec: returned.Spec}
	for _, wanted := range (streams{returned, sent}) {
		for _, live := range []streams{nil, steps[1:2], steps[2:3], steps[3:]} {
			report := imageimport.Source{Wanted: streams{wanted}}.Report(live)
			assert.NoError(t, report.Err)
			assert.True(t, report.HoldsVersion())
		}
	}
}

func TestCorpusNoSecretIsReported(t *testing.T) {
	endings := []string{"connection refused", "EOF", `"AccessDenied"`, `"SignatureDoesNotMatch"`, "503 Service Unavailable", "unknown blob", "TLS handshake"}
	steps := retrySteps(t, "presigned-url")
	require.Len(t, steps, len(endings))
	for i, stream := range steps {
		tag := tagsByName(stream)["1"]
		assert.NotEqual(t, imageimport.CauseUnknown, tag.Cause, tag.Message)
		findings := fmt.Sprint(asItIs(imageimport.Source{}, stream).Findings)
		assert.NotContains(t, tag.Message+findings, "MADEUP")
		assert.Contains(t, findings, endings[i]+". ")
	}
}

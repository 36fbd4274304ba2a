package imageimport_test

import (
	"bytes"
	"encoding/json"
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

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/internal/corpus"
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
	for _, path := range corpus.Glob(t, "imports/*.jsonl") {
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
			for name, tag := range tagsByName(recording(t, corpus.Glob(t, "imports/"+file+".jsonl")[0])[0].Stream) {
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
						story := conditionstest.NewStory(t, conditions.Policy{Release: "old", Sources: []string{"imports"}, MaxMessageBytes: 32 << 10})
						story.Report(source.Report(nil))
						for _, before := range earlier {
							story.Report(source.Report(streams{before.Stream}))
							story.Advance(10 * time.Minute)
						}
						story.Upgrade("new")
						story.Report(source.Report(streams{s.Stream}))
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
			source, given, before := imageimport.Source{}, streams{s.Stream}, specTags(&s.Stream)
			plan := source.Retry(given, nil, s.Stream.CreationTimestamp.Time)
			var asked []string
			for _, request := range source.Retry(given, plan.Attempts, plan.Next).Imports {
				assert.Equal(t, s.Stream.ResourceVersion, request.ResourceVersion)
				assert.Subset(t, afterImport(before, request.Spec, slices.Collect(maps.Keys(before)), everyImage), before, s.Step)
				for _, image := range request.Spec.Images {
					asked = append(asked, image.To.Name)
				}
			}
			if tags := tagsByName(s.Stream); s.Settled {
				want := slices.DeleteFunc(s.failed(), func(name string) bool { return name == "" || tags[name].AliasOf != "" })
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
	data, err := os.ReadFile(corpus.Glob(t, "retries/"+name)[0])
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
	assert.Equal(t, []string{"allowed barred", "allowed", "barred"}, c.reconcile(stream))

	stream.Status.Tags[0].Conditions, stream.Status.Tags[0].Items = nil, []imagev1.TagEvent{{Generation: 2}}
	c.reconcile(stream)
	c.Advance(2 * time.Minute)
	message := c.Condition(configv1.OperatorDegraded).Message
	assert.NotContains(t, message, "two:allowed")
	assert.Contains(t, message, `importing images from registry "`+barred+`" is forbidden`)
	assert.Contains(t, message, imageimport.CauseBlocked.Remedy())
}

// The first two pairs are a stream before and after a retry that failed.
func TestCorpusFailedRetryAddsSpecTagsAndChangesNone(t *testing.T) {
	recorded := recordedStreams(t, "failed-retry-adds-spec-tags.jsonl")
	for i, stream := range recorded {
		before := specTags(&stream)
		after, c := before, newController(t)
		c.answer = func(request *imagev1.ImageStreamImport) error {
			assert.Subset(t, afterImport(before, request.Spec, nil, everyImage), before)
			after = afterImport(before, request.Spec, nil, func(string) bool { return false })
			return nil
		}
		c.reconcile(stream)
		if i == 0 || i == 2 {
			want := specTags(&recorded[i+1])
			require.Len(t, after, len(want))
			for name, tag := range want {
				assert.Equal(t, tag.From, after[name].From)
			}
		}
	}
}

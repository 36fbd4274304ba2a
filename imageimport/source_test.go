package imageimport_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// asItIs reports on streams that are applied.
func asItIs(source imageimport.Source, given ...imagev1.ImageStream) conditions.Report {
	source.Wanted = append(streams{}, given...)
	return source.Report(given)
}

func TestReport(t *testing.T) {
	type source = imageimport.Source
	broken, sound := streams{fx.Jenkins(fx.NotFound("2"))}, streams{fx.Jenkins(fx.Has("2", 2), fx.Annotated("v", "1"))}
	blocked := []string{"Unfinished openshift/jenkins:2", "Degraded openshift/jenkins:2"}
	pending, repeating := streams{fx.Jenkins()}, streams{fx.Jenkins(fx.Failed("2", 1, "NotFound", "gone"))}
	tests := []struct {
		name    string
		source  source
		streams streams
		want    []string
	}{
		{"healthy streams give no finding", source{}, sound, nil},
		{"a pending tag is Progressing, once", source{}, pending, []string{"Progressing openshift/jenkins:2"}},
		{"a failure blocks by default, once", source{}, broken, blocked},
		{"degrade does not hold the version", source{OnFailure: imageimport.Degrade}, broken, blocked[1:]},
		{"report is only a note", source{OnFailure: imageimport.ReportOnly}, broken, []string{"Note openshift/jenkins:2"}},
		{"an error that may have repeated is awaited, and Degraded if it lasts", source{}, repeating, []string{"Progressing openshift/jenkins:2", blocked[1]}},
		{"under degrade it holds nothing", source{OnFailure: imageimport.Degrade}, repeating, blocked[1:]},
		{"nor under report", source{OnFailure: imageimport.ReportOnly}, repeating, []string{"Note openshift/jenkins:2"}},
		{"NoWait leaves out a pending tag", source{NoWait: true}, pending, nil},
		{"and a pending repository", source{NoWait: true}, streams{fx.Stream("s", repository)}, nil},
		{"but not a failure", source{NoWait: true}, broken, blocked},
		{"nor one that may have repeated", source{NoWait: true}, repeating, blocked},
		{"nor a stream that is yet to be written", source{NoWait: true, Wanted: streams{fx.Jenkins(fx.Annotated("v", "2")), fx.Stream("ruby")}}, sound,
			[]string{"Progressing openshift/jenkins", "Progressing openshift/ruby"}},
		{"a skipped stream is left out", source{Skip: []string{"jenkins"}}, broken, nil},
		{"a skipped tag takes its aliases along", source{Skip: []string{"jenkins:2"}}, broken, nil},
		{"a skipped alias does not take its target along", source{Skip: []string{"jenkins:latest"}}, broken, blocked},
		{"a name may be copied from a message", source{Skip: []string{"openshift/jenkins:2"}}, broken, nil},
		{"a stream's too", source{Skip: []string{"openshift/jenkins"}}, broken, nil},
		{"another namespace's stream is another stream", source{Skip: []string{"other/jenkins", "other/jenkins:2"}}, broken, blocked},
		{"skip entries are exact", source{Skip: []string{"jenkin", "Jenkins", "jenkins:", "jenkins*", ":2"}}, broken, blocked},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var got []string
			for _, f := range tt.source.Report(tt.streams).Findings {
				got = append(got, string(f.Effect)+" "+f.Subject)
			}
			assert.Empty(t, cmp.Diff(tt.want, got))
		})
	}
}

func TestAnOldErrorGetsTheWholeDelay(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"imports"}})
	story.Report(asItIs(imageimport.Source{}, fx.Jenkins(fx.Failed("2", 2, "NotFound", "gone an hour ago"))))
	story.Advance(119 * time.Second)
	story.Expect(conditionstest.State{Progressing: true})
	story.Advance(time.Second)
	story.Expect(conditionstest.State{Progressing: true, Degraded: true})
	assert.Contains(t, story.Condition("Degraded").Message, "gone an hour ago")
}

func TestTheRemedyNamesASkipListOnlyIfThereIsOne(t *testing.T) {
	message := func(skip []string) string {
		return imageimport.Source{Skip: skip, OnFailure: imageimport.Degrade}.Report(streams{fx.Jenkins(fx.NotFound("2"))}).Findings[0].Message
	}
	assert.NotContains(t, message(nil), "skip list")
	assert.Contains(t, message([]string{}), "skip list")
}

func TestRemaining(t *testing.T) {
	type source = imageimport.Source
	given := streams{fx.Stream("s", fx.Wants("a", 1), fx.Wants("b", 1), fx.Alias("c", "a"), fx.Wants("d", 2), fx.NotFound("d"), fx.Wants("e", 1), fx.Has("e", 1))}
	tests := []struct {
		name    string
		source  source
		streams streams
		want    int
	}{
		{"pending tags and the failures that block, without aliases", source{}, given, 3},
		{"not a failure that holds nothing", source{OnFailure: imageimport.Degrade}, given, 2},
		{"nor a tag that is not waited for", source{NoWait: true}, given, 1},
		{"it is not known while a stream is absent", source{Wanted: streams{given[0], fx.Stream("t")}}, given, 0},
		{"or not applied yet", source{Wanted: streams{fx.Stream("s", repository)}}, given, 0},
		{"or a repository is not listed yet", source{}, append(streams{fx.Stream("t", repository)}, given...), 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) { assert.Equal(t, tt.want, tt.source.Report(tt.streams).Remaining) })
	}
}

func TestSlowImportsStallOnlyWhenTheyStop(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"imports"}})
	stream := fx.Stream("s", fx.Wants("a", 1), fx.Wants("b", 1), fx.Wants("c", 1), fx.Wants("never", 1))
	for _, tag := range []string{"a", "b", "c"} {
		fx.Has(tag, 1)(&stream)
		story.Report(asItIs(imageimport.Source{}, stream))
		story.Advance(19 * time.Minute)
		story.Expect(conditionstest.State{Progressing: true})
	}
	story.Advance(time.Minute)
	story.Expect(conditionstest.State{Progressing: true, Degraded: true})
}

func TestReportSettings(t *testing.T) {
	assert.Equal(t, conditions.Report{Source: "imports", Delays: conditions.Delays{Recovery: conditions.NoDelay}}, asItIs(imageimport.Source{}))
	own := conditions.Delays{Recovery: time.Minute, Stall: time.Hour}
	assert.Equal(t, conditions.Report{Source: "mine", Delays: own}, asItIs(imageimport.Source{Name: "mine", Delays: own}))
	assert.ErrorContains(t, imageimport.Source{OnFailure: "ignore"}.Report(nil).Err, `"ignore" is not block, degrade or report`)
}

func TestUnusedSkips(t *testing.T) {
	source := imageimport.Source{
		Wanted: streams{fx.Jenkins(), fx.Stream("ruby")},
		Skip:   []string{"jenkins", "jenkins:latest", "jenkins:pushed", "ruby", "jenkins:3", "jenkin", "jenkin", "openshift/jenkins:2", "other/jenkins"},
	}
	assert.Equal(t, []string{"jenkin", "jenkins:3", "other/jenkins"}, source.UnusedSkips(streams{fx.Jenkins(fx.Has("pushed", 1))}))
}

func TestWanted(t *testing.T) {
	live := fx.Jenkins(fx.Has("2", 2), fx.Annotated("v", "1"), checked("2029-01-01T00:00:00Z"))
	live.UID, live.Spec.Tags[0].ImportPolicy.ImportMode = "a", imagev1.ImportModeLegacy
	type stream = imagev1.ImageStream
	tests := []struct {
		name string
		edit func(wanted *stream)
		skip []string
		// says is a part of what holds the version, or empty if nothing does.
		says string
	}{
		{"the stream as it was applied", func(*stream) {}, nil, ""},
		{"as the apply returned it", func(s *stream) { *s = *live.DeepCopy() }, nil, ""},
		{"as a manifest without a namespace", func(s *stream) { s.Namespace, s.Generation = "", 0 }, nil, ""},
		{"imports raise the generation", func(s *stream) { s.Generation = 1 }, nil, ""},
		{"and stamp their annotation", func(s *stream) { checked("2020-01-01T00:00:00Z")(s) }, nil, ""},
		{"a tag's own namespace may be spelt out", func(s *stream) { s.Spec.Tags[2].From.Namespace = "openshift" }, nil, ""},
		{"a tag without a source asks for nothing", fx.NoSource("pushed"), nil, ""},
		{"the live stream may have more tags", func(s *stream) { s.Spec.Tags = s.Spec.Tags[:1] }, nil, ""},

		{"another image", func(s *stream) { s.Spec.Tags[1].From.Name = "jenkins:new" }, nil, "its tag 2 is not from jenkins:new"},
		{"unless that tag is skipped", func(s *stream) { s.Spec.Tags[1].From.Name = "jenkins:new" }, []string{"jenkins:2"}, ""},
		{"another kind", func(s *stream) { s.Spec.Tags[2].From.Kind = "DockerImage" }, nil, "its tag latest"},
		{"another namespace", func(s *stream) { s.Spec.Tags[2].From.Namespace = "other" }, nil, "its tag latest"},
		{"a reference", func(s *stream) { s.Spec.Tags[0].Reference = true }, nil, "its tag 1"},
		{"another import mode", func(s *stream) { s.Spec.Tags[0].ImportPolicy.ImportMode = imagev1.ImportModePreserveOriginal }, nil, "its tag 1"},
		{"a mode that an old server drops", func(s *stream) { s.Spec.Tags[1].ImportPolicy.ImportMode = imagev1.ImportModePreserveOriginal }, nil, ""},
		{"a new tag", fx.Wants("3", 0), nil, "its tag 3"},
		{"a repository", repository, nil, "its repository is not"},
		{"an annotation", fx.Annotated("v", "2"), nil, "lacks the annotation v=2"},
		{"a later generation", func(s *stream) { s.Generation = 3 }, nil, "has not been seen"},
		{"a stream that was made again", func(s *stream) { s.UID = "b" }, nil, "earlier or later stream"},
		{"a stream that is not there", func(s *stream) { s.Name = "ruby" }, nil, "does not exist yet"},
		{"or is in another namespace", func(s *stream) { s.Namespace = "other" }, nil, "does not exist yet"},
		{"unless it is skipped", func(s *stream) { s.Name = "ruby" }, []string{"ruby"}, ""},

		{"a name alone proves nothing", func(s *stream) { *s = stream{ObjectMeta: metav1.ObjectMeta{Name: "jenkins"}} }, nil, "has only a name"},
		{"what a failed apply returns has not even that", func(s *stream) { *s = stream{} }, nil, "has no name"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			wanted := fx.Jenkins()
			tt.edit(&wanted)
			report := imageimport.Source{Wanted: streams{wanted}, Skip: tt.skip}.Report(streams{live, failedTags("of-another-owner")})
			assert.Equal(t, tt.says != "", report.HoldsVersion())
			assert.Contains(t, fmt.Sprint(report.Findings, report.Err), tt.says)
		})
	}
	t.Run("without it even no streams are an error", func(t *testing.T) {
		assert.ErrorContains(t, imageimport.Source{}.Report(nil).Err, "set Source.Wanted")
	})
}

func TestAMessageNamesEveryStreamAndCause(t *testing.T) {
	for _, size := range []struct{ streams, tags int }{{5, 1}, {14, 4}, {50, 6}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			var given streams
			for i := range size.streams {
				stream := fx.Stream(fmt.Sprintf("sample-application-%02d", i))
				for tag := range size.tags {
					name := fmt.Sprint(tag)
					fx.Wants(name, 2)(&stream)
					fx.Failed(name, 2, "NotFound", fmt.Sprintf(`dockerimage.image.openshift.io "registry.example.com/%s:%s" not found`, stream.Name, name))(&stream)
				}
				given = append(given, stream)
			}
			given[3].Status.Tags[0].Conditions[0].Reason, given[4].Status.Tags[0].Conditions[0].Reason = "Unauthorized", "TooManyRequests"

			story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"imports", "web"}})
			story.Report(asItIs(imageimport.Source{}, given...), conditions.Report{Source: "web", Err: errors.New("another fault")})
			story.Advance(2 * time.Minute)
			message := story.Condition("Degraded").Message
			summary, _, hasDetails := strings.Cut(message, "import failed: dockerimage")
			assert.True(t, hasDetails, message)
			for _, stream := range given {
				assert.Contains(t, summary, "openshift/"+stream.Name)
			}
			for _, cause := range []imageimport.Cause{imageimport.CauseNotFound, imageimport.CauseUnauthorized, imageimport.CauseRateLimited} {
				assert.Contains(t, summary, cause.Remedy())
			}
			assert.Contains(t, message, "another fault")
		})
	}
}

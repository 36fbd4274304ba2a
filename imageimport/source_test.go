package imageimport_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

func TestReport(t *testing.T) {
	type source = imageimport.Source
	broken, sound := streams{fx.Jenkins(fx.NotFound("2"))}, streams{fx.Jenkins(fx.Has("2", 2), fx.Annotated("v", "1"))}
	blocked := []string{"Unfinished openshift/jenkins:2", "Degraded openshift/jenkins:2"}
	pending, repeating := streams{fx.Jenkins()}, streams{fx.Jenkins(fx.Failed("2", 1, "NotFound", "gone"))}
	notApplied := []string{"Progressing openshift/jenkins"}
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
		{"nor a stream that is yet to be written", source{NoWait: true, Expect: []string{"jenkins", "ruby"}, Annotations: map[string]string{"v": "2"}}, sound,
			[]string{"Progressing openshift/jenkins", "Progressing ruby"}},
		{"a skipped stream is left out", source{Skip: []string{"jenkins"}}, broken, nil},
		{"a skipped tag takes its aliases along", source{Skip: []string{"jenkins:2"}}, broken, nil},
		{"a skipped alias does not take its target along", source{Skip: []string{"jenkins:latest"}}, broken, blocked},
		{"a name may be copied from a message", source{Skip: []string{"openshift/jenkins:2"}}, broken, nil},
		{"a stream's too", source{Skip: []string{"openshift/jenkins"}}, broken, nil},
		{"another namespace's stream is another stream", source{Skip: []string{"other/jenkins", "other/jenkins:2"}}, broken, blocked},
		{"an expected stream may have its namespace", source{Expect: []string{"openshift/jenkins", "other/jenkins"}}, sound, []string{"Progressing other/jenkins"}},
		{"it must be applied then too", source{Expect: []string{"openshift/jenkins"}, Annotations: map[string]string{"v": "2"}}, sound, notApplied},
		{"and can be skipped without it", source{Expect: []string{"openshift/ruby"}, Skip: []string{"ruby"}}, nil, nil},
		{"a generation's name may have it", source{Generations: map[string]int64{"openshift/jenkins": 3}}, sound, notApplied},
		{"without Expect, no streams are healthy", source{Annotations: map[string]string{"v": "2"}}, nil, nil},
		{"skip entries are exact", source{Skip: []string{"jenkin", "Jenkins", "jenkins:", "jenkins*", ":2"}}, broken, blocked},
		{"an expected stream that is absent is pending", source{Expect: []string{"jenkins", "ruby"}}, sound, []string{"Progressing ruby"}},
		{"unless it is skipped", source{Expect: []string{"ruby"}, Skip: []string{"ruby"}}, nil, nil},
		{"the old release's annotation is not applied yet", source{Annotations: map[string]string{"v": "2"}}, sound, notApplied},
		{"the wanted annotation is", source{Annotations: map[string]string{"v": "1"}}, sound, nil},
		{"only expected streams need it", source{Expect: []string{"jenkins"}, Annotations: map[string]string{"v": "1"}}, append(sound, fx.Stream("retired")), nil},
		{"an older generation is not applied yet", source{Generations: map[string]int64{"jenkins": 3}}, sound, notApplied},
		{"also beside other expected streams", source{Expect: []string{"x"}, Skip: []string{"x"}, Generations: map[string]int64{"jenkins": 3}}, sound, notApplied},
		{"a newer one is, since imports raise it", source{Generations: map[string]int64{"jenkins": 1}}, sound, nil},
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

func TestANewAttemptGetsTheWholeDelay(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"imports"}})
	story.Report(imageimport.Source{}.Report(streams{fx.Jenkins(fx.Failed("2", 1, "NotFound", "gone an hour ago"))}))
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
		{"it is not known while a stream is absent", source{Expect: []string{"s", "t"}}, given, 0},
		{"or not applied yet", source{Generations: map[string]int64{"s": 3}}, given, 0},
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
		story.Report(imageimport.Source{}.Report(streams{stream}))
		story.Advance(19 * time.Minute)
		story.Expect(conditionstest.State{Progressing: true})
	}
	story.Advance(time.Minute)
	story.Expect(conditionstest.State{Progressing: true, Degraded: true})
}

func TestReportSettings(t *testing.T) {
	assert.Equal(t, conditions.Report{Source: "imports", Delays: conditions.Delays{Recovery: conditions.NoDelay}}, imageimport.Source{}.Report(nil))
	own := conditions.Delays{Recovery: time.Minute, Stall: time.Hour}
	assert.Equal(t, conditions.Report{Source: "mine", Delays: own}, imageimport.Source{Name: "mine", Delays: own}.Report(nil))
	assert.ErrorContains(t, imageimport.Source{OnFailure: "ignore"}.Report(nil).Err, `"ignore" is not block, degrade or report`)
}

func TestUnusedSkips(t *testing.T) {
	source := imageimport.Source{
		Expect: []string{"ruby"},
		Skip:   []string{"jenkins", "jenkins:latest", "jenkins:pushed", "ruby", "jenkins:3", "jenkin", "jenkin", "openshift/jenkins:2", "other/jenkins"},
	}
	assert.Equal(t, []string{"jenkin", "jenkins:3", "other/jenkins"}, source.UnusedSkips(streams{fx.Jenkins(fx.Has("pushed", 1))}))
}

package samples_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	templatev1 "github.com/openshift/api/template/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/imageimport/samples"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

type state = conditionstest.State

var (
	steady   = state{Available: true, Version: "1"}
	moving   = state{Available: true, Progressing: true, Version: "1"}
	degraded = state{Available: true, Degraded: true, Version: "1"}
	stuck    = state{Available: true, Progressing: true, Degraded: true, Version: "1"}
)

const settled = "SamplesExist ImportCredentialsExist ConfigurationValid"

// operator is a samples operator that does what Evaluate tells it.
type operator struct {
	*conditionstest.Story
	t      *testing.T
	in     samples.Input
	result samples.Result
	// imports is what becomes of the one tag of each stream that is written. The default is success.
	imports map[string]fx.Tag
}

func newOperator(t *testing.T) *operator {
	return &operator{
		Story: conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"samples"}}), t: t, imports: map[string]fx.Tag{},
		in: samples.Input{
			Config: &samplesv1.Config{Spec: samplesv1.ConfigSpec{Architectures: []string{"x86_64"}}}, Release: "1",
			Inventory: samples.Inventory{Streams: []string{"nodejs", "jenkins-agent-nodejs"}, Templates: []string{"pipeline"}},
		},
	}
}

// look evaluates once, and checks that doing so again changes nothing.
func (o *operator) look() {
	before := o.in.Config.DeepCopy()
	o.result = samples.Evaluate(o.in, o.Now())
	require.Equal(o.t, before, o.in.Config, "the input was changed")
	o.in.Config.Status = o.result.Status
	o.Report(o.result.Report)
	require.Len(o.t, o.result.Status.Conditions, 7)
	require.Empty(o.t, cmp.Diff(o.result.Status, samples.Evaluate(o.in, o.Now().Add(time.Hour)).Status))
}

// work looks and acts until there is nothing to do.
func (o *operator) work() {
	for range 4 {
		if o.look(); o.result.Work.Action == samples.None {
			return
		}
		o.do()
	}
	require.Fail(o.t, "the work never ends")
}

func (o *operator) do() {
	work := o.result.Work
	for _, sample := range work.Streams {
		named := func(s imagev1.ImageStream) bool { return s.Name == sample.Name }
		if sample.Managed {
			o.in.Streams = slices.DeleteFunc(o.in.Streams, named)
		}
		if sample.Managed && work.Action == samples.Write {
			outcome := o.imports[sample.Name]
			if outcome == nil {
				outcome = fx.Has("1", 2)
			}
			o.in.Streams = append(o.in.Streams, fx.Stream(sample.Name, fx.Wants("1", 2), outcome, fx.Annotated(samplesv1.SamplesVersionAnnotation, o.in.Release)))
		}
		if i := slices.IndexFunc(o.in.Streams, named); i >= 0 {
			o.in.Streams[i].Labels = map[string]string{samplesv1.SamplesManagedLabel: strconv.FormatBool(sample.Managed)}
		}
	}
	if o.in.Templates != nil {
		o.doTemplates(work)
	}
	o.in.Done, o.in.WorkErr, o.in.Edited = work, nil, samples.Inventory{}
}

func (o *operator) doTemplates(work samples.Work) {
	live := o.in.Templates
	for _, sample := range work.Templates {
		named := func(t templatev1.Template) bool { return t.Name == sample.Name }
		if sample.Managed {
			live.Items = slices.DeleteFunc(live.Items, named)
		}
		if sample.Managed && work.Action == samples.Write {
			live.Items = append(live.Items, templatev1.Template{
				ObjectMeta: metav1.ObjectMeta{Name: sample.Name, Annotations: map[string]string{samplesv1.SamplesVersionAnnotation: o.in.Release}},
			})
		}
		if i := slices.IndexFunc(live.Items, named); i >= 0 {
			live.Items[i].Labels = map[string]string{samplesv1.SamplesManagedLabel: strconv.FormatBool(sample.Managed)}
		}
	}
}

func (o *operator) edit() *samplesv1.ConfigSpec {
	o.in.Config.Generation++
	return &o.in.Config.Spec
}

func (o *operator) restartAs(release string) {
	o.in.Release, o.in.Done, o.in.WorkErr = release, samples.Work{}, nil
	o.Upgrade(release)
}

// expect compares the ClusterOperator, and the Config's True conditions with their reasons.
func (o *operator) expect(want state, trueConditions string) {
	o.t.Helper()
	o.Expect(want)
	var got []string
	for _, c := range o.result.Status.Conditions {
		if c.Status == "True" {
			got = append(got, strings.TrimSuffix(string(c.Type)+"="+c.Reason, "="))
		}
	}
	assert.Equal(o.t, trueConditions, strings.Join(got, " "))
}

func (o *operator) degradedSays(reason, part string) {
	o.t.Helper()
	assert.Equal(o.t, reason, o.Condition(configv1.OperatorDegraded).Reason)
	assert.Contains(o.t, o.Condition(configv1.OperatorDegraded).Message, part)
}

func pending(*imagev1.ImageStream) {}

func TestFirstInstall(t *testing.T) {
	o := newOperator(t)
	o.imports["nodejs"], o.imports["jenkins-agent-nodejs"] = pending, pending
	o.look()
	o.expect(state{Progressing: true}, "ImportCredentialsExist ConfigurationValid ImageChangesInProgress=jenkins-agent-nodejs nodejs")

	o.work()
	fx.Has("1", 2)(&o.in.Streams[1])
	o.look()
	o.expect(state{Progressing: true}, settled+" ImageChangesInProgress=jenkins-agent-nodejs") // names are not matched by substring

	fx.NotFound("1")(&o.in.Streams[0])
	o.look()
	o.Advance(2 * time.Minute)
	o.expect(state{Progressing: true, Degraded: true}, settled+" ImportImageErrorsExist=jenkins-agent-nodejs")
	assert.Empty(t, o.result.Status.Version)

	o.imports["nodejs"], o.edit().SkippedImagestreams = nil, []string{"jenkins-agent-nodejs"}
	o.work()
	o.expect(steady, settled)
	assert.Equal(t, "1", o.result.Status.Version)
	conditionstest.KeepsContract(t, o.History())
}

func TestEveryMoveBetweenStates(t *testing.T) {
	states := []operatorv1.ManagementState{operatorv1.Managed, operatorv1.Unmanaged, operatorv1.Removed}
	reasons := map[operatorv1.ManagementState]string{"Managed": "AsExpected", "Unmanaged": "CurrentlyUnmanaged", "Removed": "CurrentlyRemoved"}
	for _, from := range states {
		for _, to := range states {
			t.Run(string(from+" to "+to+", and then an upgrade"), func(t *testing.T) {
				o := newOperator(t)
				o.work()
				for _, next := range []operatorv1.ManagementState{from, to} {
					o.edit().ManagementState = next
					o.work()
					assert.Equal(t, next, o.result.Status.ManagementState)
				}
				o.restartAs("2")
				o.work()

				exist := to == operatorv1.Managed || to == operatorv1.Unmanaged && from != operatorv1.Removed
				o.expect(state{Available: true, Version: "2"}, map[bool]string{true: settled, false: "ImportCredentialsExist ConfigurationValid"}[exist])
				assert.Equal(t, exist, len(o.in.Streams) > 0)
				assert.Equal(t, "2", o.result.Status.Version)
				assert.Equal(t, reasons[to], o.Condition(configv1.OperatorAvailable).Reason)
				conditionstest.KeepsContract(t, o.History())
			})
		}
	}
}

// Each story begins with the samples installed at release 1. Numbers are the samples operator's bugs.
func TestStories(t *testing.T) {
	unauthorized := fx.Failed("1", 2, "InternalError", "unauthorized: Please login")
	tests := map[string]func(o *operator){
		"1663406: Removed, then Managed with a new configuration and no credentials": func(o *operator) {
			o.edit().ManagementState = operatorv1.Removed
			o.work()
			o.in.CredentialsMissing, o.imports["nodejs"] = true, unauthorized
			*o.edit() = samplesv1.ConfigSpec{ManagementState: operatorv1.Managed, Architectures: []string{"arm64"}}
			o.work()
			o.Advance(2 * time.Minute)
			o.expect(stuck, "SamplesExist ConfigurationValid ImportImageErrorsExist=nodejs")
			o.degradedSays("FailedImageImports", "add them to the pull secret")
			assert.Equal(o.t, operatorv1.Managed, o.result.Status.ManagementState)
			assert.Equal(o.t, []string{"arm64"}, o.result.Status.Architectures)
			retried := 0
			o.result.Imports.SendRetries(o.result.Streams, o.Now(), func(*imagev1.ImageStreamImport) error { retried++; return nil })
			assert.Equal(o.t, 1, retried)

			o.edit().ManagementState = operatorv1.Removed // 1670280: no credentials are demanded then
			o.work()
			o.expect(steady, "ConfigurationValid")
		},
		"1782683: a stuck import does not block removal, which shows as Progressing": func(o *operator) {
			o.in.Streams[0].Status.Tags = nil
			o.look()
			o.edit().ManagementState = operatorv1.Removed
			o.look()
			o.expect(moving, settled+" RemovePending")
			o.work()
			o.expect(steady, "ImportCredentialsExist ConfigurationValid")
		},
		"1784315: nor a change of registry, which can be undone": func(o *operator) {
			o.imports["nodejs"], o.edit().SamplesRegistry = pending, "mirror.example.com"
			o.work()
			assert.Equal(o.t, "mirror.example.com", o.result.Status.SamplesRegistry)
			o.imports["nodejs"], o.edit().SamplesRegistry = nil, ""
			o.work()
			o.expect(steady, settled)
			assert.Empty(o.t, o.result.Status.SamplesRegistry)
		},
		"1735711: deleting the Config removes the samples": func(o *operator) {
			o.in.Config.DeletionTimestamp = &metav1.Time{Time: o.Now()}
			o.work()
			assert.Empty(o.t, o.in.Streams)
		},
		"an unknown architecture is Degraded, with the way out": func(o *operator) {
			o.edit().Architectures = []string{"sparc"}
			o.work()
			o.Advance(2 * time.Minute)
			o.expect(degraded, "SamplesExist ImportCredentialsExist")
			o.degradedSays("InvalidConfiguration", `"sparc" is unknown: set spec.architectures`)
		},
		"a changed architecture is Degraded and holds an upgrade": func(o *operator) {
			o.edit().Architectures = []string{"arm64"}
			o.restartAs("2")
			o.work()
			o.Advance(2 * time.Minute)
			o.Expect(stuck)
			o.degradedSays("InvalidConfiguration", "set managementState to Removed and then to Managed")
			assert.Equal(o.t, []string{"x86_64"}, o.result.Status.Architectures)
		},
		"amd64 is x86_64": func(o *operator) {
			o.edit().Architectures = []string{"amd64"}
			o.work()
			o.expect(steady, settled)
		},
		"Removed, edit, Managed works even before the removal is done": func(o *operator) {
			o.edit().ManagementState = operatorv1.Removed
			o.look()
			*o.edit() = samplesv1.ConfigSpec{Architectures: []string{"s390x"}}
			o.work()
			o.expect(steady, settled)
			assert.Equal(o.t, []string{"s390x"}, o.result.Status.Architectures)
		},
		"an upgrade migrates, and the flag goes off": func(o *operator) {
			o.restartAs("2")
			o.look()
			o.expect(moving, settled+" ImageChangesInProgress=jenkins-agent-nodejs nodejs MigrationInProgress")
			o.work()
			o.expect(state{Available: true, Version: "2"}, settled)
		},
		"a restart changes nothing and asks for no work": func(o *operator) {
			before := o.in.Config.Status
			o.Advance(time.Hour)
			o.restartAs("1")
			o.look()
			assert.Equal(o.t, before, o.result.Status)
			assert.Equal(o.t, samples.Work{}, o.result.Work)
		},
		"a restart does not lose a write that was due": func(o *operator) {
			o.edit().ManagementState = operatorv1.Unmanaged
			o.work()
			o.edit().ManagementState = operatorv1.Managed
			o.look()
			o.restartAs("1")
			o.look()
			assert.Equal(o.t, samples.Write, o.result.Work.Action)
		},
		"nor one that an invalid configuration held up": func(o *operator) {
			*o.edit() = samplesv1.ConfigSpec{ManagementState: operatorv1.Unmanaged, Architectures: []string{"sparc"}}
			o.work()
			o.edit().ManagementState = operatorv1.Managed
			o.work()
			o.restartAs("1")
			o.edit().Architectures = nil
			o.look()
			assert.Equal(o.t, samples.Write, o.result.Work.Action)
		},
		"a further expected stream is waited for, but is not the operator's to write": func(o *operator) {
			o.in.Imports.Wanted = []imagev1.ImageStream{fx.Stream("cli")}
			o.work()
			o.Expect(moving)
			o.in.Streams = append(o.in.Streams, fx.Stream("cli"))
			o.work()
			o.expect(steady, settled)
		},
		"1677236: skipped samples are labelled unmanaged, and removal leaves them": func(o *operator) {
			*o.edit() = samplesv1.ConfigSpec{SkippedImagestreams: []string{"nodejs", "nodejs:1"}, SkippedTemplates: []string{"pipeline", "typo"}}
			o.work()
			assert.Equal(o.t, []samples.Sample{{Name: "nodejs"}}, o.in.Done.Streams)
			assert.Equal(o.t, []samples.Sample{{Name: "pipeline"}}, o.in.Done.Templates)
			assert.Equal(o.t, []string{"nodejs:1", "typo"}, o.result.UnusedSkips)
			o.edit().ManagementState = operatorv1.Removed
			o.work()
			require.Len(o.t, o.in.Streams, 1)
			assert.Equal(o.t, "nodejs", o.in.Streams[0].Name)
		},
		"a wrong label is repaired without Progressing": func(o *operator) {
			o.in.Streams[0].Labels[samplesv1.SamplesManagedLabel] = "false"
			o.look()
			o.expect(steady, settled)
			assert.Equal(o.t, samples.Write, o.result.Work.Action)
		},
		"a deleted stream is written again": func(o *operator) {
			o.in.Streams = nil
			o.work()
			assert.Len(o.t, o.in.Streams, 2)
		},
		"1811143: a failed stream that the release drops is forgotten, but still removed": func(o *operator) {
			o.in.Streams[1] = fx.Stream("nodejs", fx.Wants("1", 2), unauthorized)
			o.in.Streams[1].Labels = map[string]string{"samplesoperator.config.openshift.io/managed": "true"}
			o.in.Inventory.Streams = []string{"jenkins-agent-nodejs"}
			o.work()
			o.expect(steady, settled)
			o.edit().ManagementState = operatorv1.Removed
			o.work()
			assert.Empty(o.t, o.in.Streams)
		},
		"1779933: an architecture without content reaches the version": func(o *operator) {
			o.in.Inventory = samples.Inventory{}
			o.restartAs("2")
			o.work()
			o.expect(state{Available: true, Version: "2"}, settled)
		},
		"in report mode a failure is named and holds nothing": func(o *operator) {
			o.in.Imports.OnFailure, o.imports["nodejs"] = imageimport.ReportOnly, unauthorized
			o.restartAs("2")
			o.work()
			o.expect(state{Available: true, Version: "2"}, settled+" ImportImageErrorsExist=nodejs")
			assert.Equal(o.t, "FailedImageImports", o.Condition(configv1.OperatorProgressing).Reason)
		},
		"1722214: duplicate conditions are mended": func(o *operator) {
			status := &o.in.Config.Status
			status.Conditions = append(status.Conditions, status.Conditions...)
			o.look()
			o.expect(steady, settled)
		},
		"OCPBUGS-54589: names are sorted, and new names leave the transition time": func(o *operator) {
			o.in.Streams[1].Status.Tags = nil
			o.look()
			began := o.Now()
			o.Advance(time.Minute)
			o.in.Streams[0].Status.Tags = nil
			slices.Reverse(o.in.Streams)
			o.look()
			assert.Equal(o.t, samplesv1.ConfigCondition{
				Type: samplesv1.ImageChangesInProgress, Status: "True", Reason: "jenkins-agent-nodejs nodejs",
				LastTransitionTime: metav1.Time{Time: began}, LastUpdateTime: metav1.Time{Time: o.Now()},
			}, o.result.Status.Conditions[3])
		},
	}
	for name, story := range tests {
		t.Run(name, func(t *testing.T) {
			o := newOperator(t)
			o.work()
			o.expect(steady, settled)
			story(o)
			conditionstest.KeepsContract(t, o.History(), contract.RuleDegradedInUpgrade)
		})
	}
}

func TestVersionAnnotation(t *testing.T) {
	const old = "samplesoperator.config.openshift.io/version"
	tests := []struct {
		name                    string
		annotations             map[string]string
		holds, holdsWhenOutside bool
	}{
		{"today's spelling", map[string]string{samplesv1.SamplesVersionAnnotation: "1"}, false, false},
		{"the first spelling", map[string]string{old: "1"}, false, false},
		{"the first spelling at another release", map[string]string{old: "0"}, true, true},
		{"today's wins over the first", map[string]string{old: "0", samplesv1.SamplesVersionAnnotation: "1"}, false, false},
		{"none", nil, true, false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			o := newOperator(t)
			o.work()
			o.in.Streams[0].Annotations = tt.annotations
			assert.Equal(t, tt.holds, samples.Evaluate(o.in, o.Now()).Report.HoldsVersion())
			assert.Equal(t, tt.holdsWhenOutside, samples.Evaluate(samples.Observe(o.in.Config, o.in.Streams, "1"), o.Now()).Report.HoldsVersion())
		})
	}
}

func TestMissingInput(t *testing.T) {
	for name, in := range map[string]samples.Input{"no Config": samples.Observe(nil, nil, "1"), "no release": {Config: &samplesv1.Config{}}} {
		t.Run(name, func(t *testing.T) {
			result := samples.Evaluate(in, fx.FailedAt)
			require.Error(t, result.Report.Err)
			assert.Equal(t, samples.None, result.Work.Action)
		})
	}
}

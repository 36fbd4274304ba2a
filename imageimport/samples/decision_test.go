package samples_test

import (
	"errors"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	templatev1 "github.com/openshift/api/template/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/imageimport/samples"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

const notWritten = "ImportCredentialsExist ConfigurationValid"

func (o *operator) progressingSays(reason, part string) {
	o.t.Helper()
	assert.Equal(o.t, reason, o.Condition(configv1.OperatorProgressing).Reason)
	assert.Contains(o.t, o.Condition(configv1.OperatorProgressing).Message, part)
}

func (o *operator) samplesExist() string {
	c := o.result.Status.Conditions[0]
	return string(c.Status) + " " + c.Reason
}

// Each story begins before the first install.
func TestWhatTheOperatorKnows(t *testing.T) {
	refused, blocked := errors.New("the webhook refused nodejs"), errors.New("the cluster blocks the registry")
	tests := map[string]func(o *operator){
		"a bad architecture is what the install waits for": func(o *operator) {
			o.edit().Architectures = []string{"sparc"}
			o.work()
			o.expect(state{Progressing: true, Degraded: true}, "ImportCredentialsExist")
			o.progressingSays("InvalidConfiguration", `"sparc" is unknown`)
		},
		"and an upgrade": func(o *operator) {
			o.work()
			o.edit().Architectures = []string{"sparc"}
			o.restartAs("2")
			o.work()
			o.progressingSays("InvalidConfiguration", `"sparc" is unknown`)
		},
		"the operator's own validation stops the write until it passes": func(o *operator) {
			o.in.ConfigErr = blocked
			o.work()
			o.Advance(2 * time.Minute)
			o.expect(state{Progressing: true, Degraded: true}, "ImportCredentialsExist")
			o.degradedSays("InvalidConfiguration", blocked.Error())
			assert.Equal(o.t, blocked.Error(), o.result.Status.Conditions[2].Message)
			assert.Empty(o.t, o.in.Streams)
			assert.Equal(o.t, o.result.Status, samples.Evaluate(samples.Observe(o.in.Config, nil, "1"), o.Now()).Status, "seen from outside")

			o.in.ConfigErr = nil
			o.work()
			o.expect(steady, settled)
		},
		"but it does not stop a removal": func(o *operator) {
			o.work()
			o.in.ConfigErr, o.edit().ManagementState = blocked, operatorv1.Removed
			o.work()
			o.expect(steady, notWritten)
		},
		"a failed write shows until one succeeds, also across a restart": func(o *operator) {
			o.work()
			o.restartAs("2")
			o.in.WorkErr = refused
			o.look()
			o.Expect(moving)
			o.progressingSays("WriteFailed", refused.Error())
			o.Advance(2 * time.Minute)
			o.restartAs("2")
			o.look()
			o.Expect(stuck)
			o.degradedSays("WriteFailed", refused.Error())
			assert.Equal(o.t, "Unknown WriteFailed", o.samplesExist())
			assert.Contains(o.t, o.result.Status.Conditions[0].Message, refused.Error())

			o.work()
			o.expect(state{Available: true, Version: "2"}, settled)
		},
		"a failed write does not make the samples count as gone": func(o *operator) {
			o.work()
			o.restartAs("2")
			o.in.WorkErr = refused
			o.look()
			o.edit().Architectures = []string{"arm64"}
			o.look()
			o.progressingSays("InvalidConfiguration", "while the samples exist")
		},
		"nor a failed first write as there": func(o *operator) {
			o.work()
			o.edit().ManagementState = operatorv1.Removed
			o.work()
			o.edit().ManagementState, o.in.Config.Spec.Architectures, o.in.WorkErr = operatorv1.Managed, []string{"arm64"}, refused
			o.look()
			assert.Equal(o.t, "Unknown FirstWriteFailed", o.samplesExist())
			o.restartAs("1")
			o.work()
			o.expect(steady, settled)
		},
		"a failed repair is Degraded and no change": func(o *operator) {
			o.work()
			o.in.Edited.Streams, o.in.WorkErr = []string{"nodejs"}, refused
			o.look()
			o.Advance(2 * time.Minute)
			o.expect(degraded, notWritten)
			o.in.Edited = samples.Inventory{} // the admin undid the edit
			o.look()
			o.expect(steady, settled)
		},
		"a write that OpenShift's operator failed at is seen from outside": func(o *operator) {
			o.work()
			exist := &o.in.Config.Status.Conditions[0]
			exist.Status, exist.Reason, exist.Message = "Unknown", "APIServerForbiddenError", refused.Error()
			o.in = samples.Observe(o.in.Config, o.in.Streams, "1")
			o.look()
			o.Advance(2 * time.Minute)
			o.Expect(stuck)
			o.degradedSays("WriteFailed", refused.Error())
		},
		"a failed removal shows too": func(o *operator) {
			o.work()
			o.edit().ManagementState, o.in.WorkErr = operatorv1.Removed, refused
			o.look()
			o.Advance(2 * time.Minute)
			o.expect(stuck, notWritten+" RemovePending")
			o.degradedSays("WriteFailed", refused.Error())
		},
		"the reason for starting as Removed lasts through an upgrade": func(o *operator) {
			o.in.RemovedReason, o.edit().ManagementState = samples.ReasonRegistryUnreachable, operatorv1.Removed
			o.work()
			o.in.RemovedReason = ""
			o.restartAs("2")
			o.work()
			o.expect(state{Available: true, Version: "2"}, notWritten)
			assert.Equal(o.t, samples.ReasonRegistryUnreachable, o.result.RemovedReason)
			for _, typ := range []configv1.ClusterStatusConditionType{configv1.OperatorAvailable, configv1.OperatorProgressing, configv1.OperatorDegraded} {
				assert.Equal(o.t, samples.ReasonRegistryUnreachable, o.Condition(typ).Reason)
			}
		},
		"but not through an admin's own choice": func(o *operator) {
			o.in.RemovedReason = samples.ReasonRegistryUnreachable
			for _, next := range []operatorv1.ManagementState{operatorv1.Removed, operatorv1.Managed, operatorv1.Removed} {
				o.edit().ManagementState = next
				o.work()
			}
			assert.Empty(o.t, o.result.RemovedReason)
			assert.Equal(o.t, "CurrentlyRemoved", o.Condition(configv1.OperatorAvailable).Reason)
		},
		"nor through a restart after that choice": func(o *operator) {
			o.work()
			o.edit().ManagementState = operatorv1.Removed
			o.work()
			o.restartAs("2")
			o.in.RemovedReason = samples.ReasonRegistryUnreachable
			o.work()
			assert.Empty(o.t, o.result.RemovedReason)
		},
		"the reason is kept when taking over a Config that is Removed": func(o *operator) {
			o.edit().ManagementState = operatorv1.Removed
			o.in.Config.Status = samplesv1.ConfigStatus{
				ManagementState: operatorv1.Removed, Version: "0", Conditions: []samplesv1.ConfigCondition{{Type: samplesv1.SamplesExist, Status: "False"}},
			}
			o.in.RemovedReason = samples.ReasonRegistryUnreachable
			o.work()
			o.in.RemovedReason = ""
			o.restartAs("2")
			o.work()
			assert.Equal(o.t, samples.ReasonRegistryUnreachable, o.result.RemovedReason)
			assert.Equal(o.t, samples.ReasonRegistryUnreachable, o.Condition(configv1.OperatorDegraded).Reason)
		},
		"unreadable content is a fault, and holds an upgrade until it is read": func(o *operator) {
			o.work()
			o.restartAs("2")
			shipped := o.in.Inventory
			o.in.Inventory, o.in.ContentErr = samples.Inventory{}, errors.New("nodejs.json: unexpected end of JSON input")
			o.look()
			assert.Equal(o.t, samples.None, o.result.Work.Action)
			o.Advance(2 * time.Minute)
			o.Expect(stuck)
			o.degradedSays(samples.ReasonUnreadableContent, "nodejs.json")
			assert.Contains(o.t, o.result.Status.Conditions[0].Message, "nodejs.json")

			o.in.Inventory, o.in.ContentErr = shipped, nil
			o.work()
			o.expect(state{Available: true, Version: "2"}, settled)
		},
		"it is a fault with no work due too, but not while Removed": func(o *operator) {
			o.work()
			o.in.ContentErr = errors.New("permission denied")
			o.look()
			o.Advance(2 * time.Minute)
			o.Expect(degraded)
			o.edit().ManagementState = operatorv1.Removed
			o.work()
			o.expect(steady, notWritten)
		},
		"a remedy names the Config's skip list, even if that is empty": func(o *operator) {
			o.imports["nodejs"] = fx.NotFound("1")
			o.work()
			o.Advance(2 * time.Minute)
			o.degradedSays(imageimport.ReasonFailedImageImports, "skip list")
		},
		"a stream that was taken off the skip list during a restart gets its retry, also after a conflict": func(o *operator) {
			o.imports["nodejs"] = fx.NotFound("1")
			o.work()
			o.edit().SkippedImagestreams = []string{"nodejs"}
			o.work()
			o.Advance(time.Hour)
			o.restartAs("1")
			o.edit().SkippedImagestreams = nil

			answers := []error{apierrors.NewConflict(imagev1.Resource("imagestream"), "nodejs", errors.New("it was just written")), nil}
			for _, answer := range answers {
				o.look()
				assert.False(o.t, conditionstest.StateOf(o.Status()).Degraded)
				if o.result.Work.Action != samples.None {
					o.do()
				}
				requests := 0
				o.in.Imports.Retries = o.result.Imports.SendRetries(o.result.Streams, o.Now(), func(*imagev1.ImageStreamImport) error {
					requests++
					return answer
				})
				assert.Equal(o.t, 1, requests)
				o.Advance(time.Second)
			}
		},
		"a removal says so if it had to leave the templates": func(o *operator) {
			o.edit().ManagementState = operatorv1.Removed
			o.work()
			assert.Contains(o.t, o.Condition(configv1.OperatorAvailable).Message, "except for any templates")
			o.in.Templates = &templatev1.TemplateList{}
			o.look()
			assert.NotContains(o.t, o.Condition(configv1.OperatorAvailable).Message, "except")
		},
		"with today's settings the version waits for the write and for no import": func(o *operator) {
			o.in.Imports = imageimport.Source{OnFailure: imageimport.ReportOnly, NoWait: true}
			o.imports["jenkins-agent-nodejs"], o.imports["nodejs"] = pending, fx.NotFound("1")
			o.look()
			o.Expect(state{Progressing: true})
			o.work()
			o.Advance(time.Hour)
			o.expect(steady, settled+" ImportImageErrorsExist=nodejs")
			o.progressingSays("FailedImageImports", "nodejs")
		},
		"imports count as what remains only once the samples are written": func(o *operator) {
			o.imports["jenkins-agent-nodejs"], o.imports["nodejs"] = pending, pending
			o.work()
			assert.Equal(o.t, 2, o.result.Report.Remaining)
			o.restartAs("2")
			o.look()
			assert.Zero(o.t, o.result.Report.Remaining)
		},
		"an import error that repeats is a failure on the Config": func(o *operator) {
			o.in.Imports.OnFailure, o.imports["nodejs"] = imageimport.ReportOnly, fx.Failed("1", 1, "Forbidden", "registry r blocked")
			o.work()
			o.expect(steady, settled+" ImportImageErrorsExist=nodejs")
			require.Contains(o.t, o.result.Status.Conditions[6].Message, "registry r blocked")
		},
	}
	for name, story := range tests {
		t.Run(name, func(t *testing.T) { story(newOperator(t)) })
	}
}

func TestAFaultOnEitherSideOfAStopGetsItsDelayAgain(t *testing.T) {
	faults := map[string]func(*samples.Input){
		"missing credentials": func(in *samples.Input) { in.CredentialsMissing = true },
		"unreadable content":  func(in *samples.Input) { in.ContentErr = errors.New("the disk is busy") },
		"a failed write": func(in *samples.Input) {
			in.WorkErr, in.Edited = errors.New("it timed out"), samples.Inventory{Streams: []string{"nodejs"}}
		},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			o := newOperator(t)
			o.work()
			fault(&o.in)
			o.look()
			o.Restart()
			o.Advance(3 * time.Minute)
			o.look()
			require.False(t, conditionstest.StateOf(o.Status()).Degraded)
			o.Advance(2 * time.Minute)
			assert.True(t, conditionstest.StateOf(o.Status()).Degraded)
		})
	}
}

package versioning_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

const image, oldImage = "r.example/web@sha256:new", "r.example/web@sha256:old"

type (
	dep = appsv1.Deployment
	ds  = appsv1.DaemonSet
	sts = appsv1.StatefulSet
)

var web = versioning.Operand{Name: "web", Version: "7", Image: image, Generation: 1}

func ptr[V any](v V) *V { return &v }

func edited[V any](v *V, edit func(*V)) *V {
	if edit != nil {
		edit(v)
	}
	return v
}

func deployment(edit func(*dep), pods ...corev1.Pod) conditions.Report {
	return web.Deployment(edited(fx.Deployment("web", image, 3), edit), pods...)
}
func daemonSet(edit func(*ds)) conditions.Report {
	return web.DaemonSet(edited(fx.DaemonSet("web", image, 10), edit))
}
func statefulSet(edit func(*sts), pods ...corev1.Pod) conditions.Report {
	return web.StatefulSet(edited(fx.StatefulSet("web", image, 3), edit), pods...)
}

func pod(image, waiting string, edit func(*corev1.Pod)) corev1.Pod {
	return *edited(ptr(fx.Pod("web", image, waiting)), edit)
}

// summary writes each finding as Effect/Reason, with its delay, and ? if it is normal in a rollout.
func summary(r conditions.Report) string {
	var parts []string
	for _, f := range r.Findings {
		if f.Timing == conditions.TimingCumulative || f.Effect == conditions.Recovering { // only stories can test these
			continue
		}
		part := string(f.Effect) + "/" + f.Reason
		if f.Delay != 0 {
			part += fmt.Sprintf("+%.0fm", f.Delay.Minutes())
		}
		if f.AfterStall {
			part += "+stall"
		} else if f.Grace != 0 {
			part += fmt.Sprintf("+grace%.0fm", f.Grace.Minutes())
		}
		if f.NormalInRollout {
			part += "?"
		}
		parts = append(parts, part)
	}
	for _, v := range r.Versions {
		parts = append(parts, v.Name+"="+v.Version)
	}
	if r.Err != nil {
		parts = append(parts, "error")
	}
	return strings.Join(parts, " ")
}

// Summaries that recur.
const (
	done       = "web=7"
	rolling    = "Progressing/RollingOut"
	notApplied = "Progressing/NotApplied"
	inTheEnd   = " Degraded/WorkloadStuck+30m?"
	lingering  = "Unfinished/RollingOut" + inTheEnd
	notSeen    = "Unfinished/NotApplied" + inTheEnd
	unfinished = "Unfinished/PodsUnavailable"
	short      = unfinished + " Degraded/PodsUnavailable+30m?"
	noPods     = "Unavailable/NoPodsAvailable"
)

type reportCase struct {
	name string
	got  conditions.Report
	// want is the summary, and says a part of a message or of the error.
	want, says string
}

func checkReports(t *testing.T, tests []reportCase) {
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Empty(t, cmp.Diff(tt.want, summary(tt.got)))
			assert.Contains(t, fmt.Sprint(tt.got.Findings, tt.got.Err), tt.says)
			for _, f := range tt.got.Findings {
				if f.Effect != conditions.Degraded {
					assert.NotRegexp(t, `delete |--force`, f.Message, "such advice is a Remedy")
				}
				assert.True(t, f.Since.IsZero() || f.Reason == versioning.ReasonJobFailed || f.Timing == conditions.TimingSeparate || f.Effect == conditions.Recovering, "Kubernetes records the start of no other fault")
			}
		})
	}
}

func with(edit func(*versioning.Operand)) *versioning.Operand { return edited(ptr(web), edit) }

func both[V any](edits ...func(*V)) func(*V) {
	return func(v *V) {
		for _, edit := range edits {
			edit(v)
		}
	}
}

func oneShort(d *dep) { d.Status.AvailableReplicas = 2 }

func terminating(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} }

func unready(p *corev1.Pod) { p.Status.Conditions = nil }

func ownedBy(kind, name string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, Controller: ptr(true)}}
	}
}

// made returns n ready pods as the controller of that kind makes them from a revision, named web-REVISION-0 and so on.
func made(n int, kind, revision, image string, edits ...func(*corev1.Pod)) []corev1.Pod {
	label, owner := appsv1.ControllerRevisionHashLabelKey, ownedBy(kind, "web")
	if kind == "Deployment" {
		label, owner = appsv1.DefaultDeploymentUniqueLabelKey, ownedBy("ReplicaSet", "web-"+revision)
	}
	pods := make([]corev1.Pod, n)
	for i := range pods {
		pods[i] = pod(image, "", owner)
		pods[i].Name, pods[i].Labels[label] = fmt.Sprintf("web-%s-%d", revision, i), revision
		both(edits...)(&pods[i])
	}
	return pods
}

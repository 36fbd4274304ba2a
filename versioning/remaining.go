package versioning

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/steadystate/steadystate/conditions"
)

// remaining counts the pods still to be replaced, which no new or rebooted node changes.
// With none left, as in an install, it counts the pods that are not available yet.
func (r *rollout) remaining() int {
	switch {
	case r.old <= 0:
		return max(r.wanted-r.available, 0)
	case r.kind == kindDaemonSet:
		return r.old
	}
	return max(r.old, r.wanted-r.updated) // an old pod that was evicted comes back as old
}

// withRemaining adds how much of a change is left, if anything is, and the name of that change.
func withRemaining(report conditions.Report, left int, name func() string) conditions.Report {
	if left > 0 {
		report.Remaining, report.Revision = left, name()
	}
	return report
}

// templateName changes with the pod template, and not with scaling. A DaemonSet also counts its
// templates, which shows a change that was undone between two reports.
func (w workload) templateName() string {
	template, _ := json.Marshal(w.template) // a template has nothing that JSON cannot hold
	return hash(string(template) + w.meta.Annotations[appsv1.DeprecatedTemplateGeneration])
}

// wantedPodName stands in for the template that plain pods lack.
func (o Operand) wantedPodName() string { return hash(fmt.Sprint(o.images(), o.Annotations)) }

// hash names a revision. Stored timers are compared with that name, so it must not change between releases.
func hash(s string) string {
	h := fnv.New64a()
	h.Write([]byte(s))
	return strconv.FormatUint(h.Sum64(), 16)
}

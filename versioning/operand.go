package versioning

import (
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

// Operand is something that an operator runs, as it should be. Name, Version and Image are
// required; a report without them has an error.
//
// Its methods report on the workload as it is. Pass nil, or an empty object, for one that does not
// exist. Pods are optional, and may be all those of the namespace, since the workload's selector
// picks its own: with them, a crash loop or a pull failure is found without waiting for a deadline,
// and an old pod that is still terminating holds the version.
type Operand struct {
	// Name is the source's name in reports, and the name of the version entry.
	Name string
	// Version is published once Image is running. It need not be the release.
	Version string
	Image   string
	// Container is the container or init container that should run Image. If empty, any may.
	Container string
	// ImageEntry, if set, names a second version entry that holds Image, such as "operator-image".
	ImageEntry string

	// Generation is the one that applying the workload returned. An older object, as a cache may
	// still hold, is Progressing. Without this or Annotations, a release that changes only
	// configuration is published before its rollout has begun.
	Generation int64
	// Annotations must be on the workload or on its pod template, to the same end.
	Annotations map[string]string

	// Delays override the policy's. Raise Stall for a large DaemonSet, and Unavailable where one
	// node's reboot takes every pod away.
	Delays conditions.Delays
}

// newReport starts the operand's report. Its error is set if the operand is incomplete.
func (o Operand) newReport() conditions.Report {
	report := conditions.Report{Source: o.Name, Delays: o.Delays}
	if o.Name == "" || o.Version == "" || o.Image == "" {
		report.Err = errors.New("the operand needs a name, a version and an image")
	}
	return report
}

// finish adds the findings, and the versions if nothing is left to wait for.
func (o Operand) finish(report conditions.Report, findings []conditions.Finding) conditions.Report {
	report.Findings = findings
	if !report.HoldsVersion() {
		report.Versions = []configv1.OperandVersion{{Name: o.Name, Version: o.Version}}
		if o.ImageEntry != "" {
			report.Versions = append(report.Versions, configv1.OperandVersion{Name: o.ImageEntry, Version: o.Image})
		}
	}
	return report
}

// runsImage reports whether the spec has the wanted image. The error is for a container that is not there.
func (o Operand) runsImage(spec *corev1.PodSpec) (bool, error) {
	var names []string
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		if (o.Container == "" || o.Container == c.Name) && sameImage(c.Image, o.Image) {
			return true, nil
		}
		names = append(names, c.Name)
	}
	if o.Container != "" && !slices.Contains(names, o.Container) {
		return false, fmt.Errorf("has no container %q, only %q", o.Container, names)
	}
	return false, nil
}

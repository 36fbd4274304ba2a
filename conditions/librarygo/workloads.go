package librarygo

import (
	"context"
	"slices"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/versioning"
)

// workloads judges those that library-go's controllers have noted in status.generations.
type workloads struct {
	client appsv1client.AppsV1Interface
	// named are the words of the operator's environment and arguments. A release's images are among them.
	named   []string
	started time.Time
	// firstSeen has each workload as this process first read it at its present size.
	firstSeen map[operatorv1.GenerationStatus]*workload
}

func newWorkloads(client appsv1client.AppsV1Interface, settings []string, now time.Time) workloads {
	named := strings.FieldsFunc(strings.Join(settings, " "), func(r rune) bool { return strings.ContainsRune("=,;\"' \n", r) })
	return workloads{client: client, named: named, started: now.Truncate(time.Second), firstSeen: map[operatorv1.GenerationStatus]*workload{}}
}

// report reads each workload from the server, since a cache could show the last release's.
func (w workloads) report(ctx context.Context, entries []operatorv1.GenerationStatus, upgrading bool) []conditions.Report {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var reports []conditions.Report
	for _, entry := range entries {
		operand := versioning.Operand{Name: entry.Namespace + "/" + entry.Name, Unversioned: true}
		live, err := w.get(ctx, entry, operand)
		switch {
		case apierrors.IsNotFound(err): // an entry outlives its workload
		case err != nil:
			reports = append(reports, operand.Failed(err))
		case live == nil: // it is of another kind
		case upgrading && !w.changed(entry, live) && w.unnamedImage(live.pod) != "":
			reports = append(reports, conditions.Report{Source: operand.Name, Findings: []conditions.Finding{{
				Effect:  conditions.Unfinished,
				Message: "it has not been updated, and the operator's environment and arguments do not name its image " + w.unnamedImage(live.pod),
				Remedy:  "if that image is right, restart its rollout",
			}}})
		default:
			reports = append(reports, live.report)
		}
	}
	return reports
}

type workload struct {
	meta     metav1.ObjectMeta
	replicas int32
	pod      corev1.PodSpec
	report   conditions.Report
}

func (w workloads) get(ctx context.Context, entry operatorv1.GenerationStatus, operand versioning.Operand) (*workload, error) {
	switch entry.Group + "/" + entry.Resource {
	case appsv1.GroupName + "/deployments":
		d, err := w.client.Deployments(entry.Namespace).Get(ctx, entry.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return &workload{d.ObjectMeta, ptr.Deref(d.Spec.Replicas, 1), d.Spec.Template.Spec, operand.Applied(d, nil).Deployment(d)}, nil
	case appsv1.GroupName + "/daemonsets":
		d, err := w.client.DaemonSets(entry.Namespace).Get(ctx, entry.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return &workload{d.ObjectMeta, 0, d.Spec.Template.Spec, operand.Applied(d, nil).DaemonSet(d)}, nil
	case appsv1.GroupName + "/statefulsets":
		s, err := w.client.StatefulSets(entry.Namespace).Get(ctx, entry.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return &workload{s.ObjectMeta, ptr.Deref(s.Spec.Replicas, 1), s.Spec.Template.Spec, operand.Applied(s, nil).StatefulSet(s)}, nil
	}
	return nil, nil
}

// changed reports whether the workload has been written since this process began, other than by scaling. Its generation tells of
// what the process has seen. Its managedFields also tell of a controller that was quicker than the first read.
func (w workloads) changed(entry operatorv1.GenerationStatus, live *workload) bool {
	entry.LastGeneration, entry.Hash = 0, ""
	if first := w.firstSeen[entry]; first == nil || first.replicas != live.replicas {
		w.firstSeen[entry] = live
	}
	return live.meta.Generation != w.firstSeen[entry].meta.Generation || slices.ContainsFunc(live.meta.ManagedFields, func(write metav1.ManagedFieldsEntry) bool {
		return write.Subresource == "" && write.Time != nil && !write.Time.Time.Before(w.started)
	})
}

// unnamedImage returns an image that is likely the last release's, or "". A webhook may have added a digest to a tag.
func (w workloads) unnamedImage(pod corev1.PodSpec) string {
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		tagged, _, _ := strings.Cut(c.Image, "@")
		hasTag := strings.Contains(tagged[strings.LastIndex(tagged, "/")+1:], ":")
		pinned := hasTag && slices.Contains(w.named, tagged)
		if !slices.Contains(w.named, c.Image) && !pinned {
			return c.Image
		}
	}
	return ""
}

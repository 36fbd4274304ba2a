package incidents

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/update"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

type co = configv1.ClusterOperator

// operator stores each status through the writer, and prints its gist.
type operator struct {
	server *conditionstest.Server[*co]
	now    time.Time
}

func newOperator() *operator {
	return &operator{server: conditionstest.NewServer[co](), now: fixture.FailedAt}
}

// reconcile also lets five minutes pass.
func (o *operator) reconcile(what, release string, report conditions.Report) error {
	stored, err := update.Status(context.Background(), o.server, "example", func(live *co) error {
		result, err := conditions.Policy{Release: release}.Evaluate(live.Status, o.now, report)
		live.Status = result.Status
		return err
	}, update.CreateIfMissing(o.server.Create, &co{}))
	if err == nil {
		s := conditionstest.StateOf(stored.Object.Status)
		fmt.Printf("%s: Available=%t Progressing=%t Degraded=%t version=%q\n", what, s.Available, s.Progressing, s.Degraded, s.Version)
	}
	o.now = o.now.Add(5 * time.Minute)
	return err
}

func must(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

// wanted has the stream of Bugzilla 1663406 as its operator applied it.
var wanted = []imagev1.ImageStream{fixture.Jenkins()}

// Bugzilla 1663406: a failed import looked like progress for ever.
func Example_failedImport() {
	pending, failed := []imagev1.ImageStream{fixture.Jenkins()}, []imagev1.ImageStream{fixture.Jenkins(fixture.NotFound("2"))}
	o := newOperator()
	must(
		o.reconcile("importing", "4.0", imageimport.Source{Wanted: wanted}.Report(pending)),
		o.reconcile("failed", "4.0", imageimport.Source{Wanted: wanted}.Report(failed)),
		o.reconcile("still failed", "4.0", imageimport.Source{Wanted: wanted}.Report(failed)),
		o.reconcile("skipped", "4.0", imageimport.Source{Wanted: wanted, Skip: []string{"jenkins"}}.Report(failed)),
	)
	// Output:
	// importing: Available=false Progressing=true Degraded=false version=""
	// failed: Available=false Progressing=true Degraded=false version=""
	// still failed: Available=false Progressing=true Degraded=true version=""
	// skipped: Available=true Progressing=false Degraded=false version="4.0"
}

const oauthImage = "registry.example.com/oauth@sha256:bb"

// mergedMapping is the ConfigMap after an upgrade that changed neither image.
var mergedMapping = versioning.Mapping{
	"4.0.0-0.9": "registry.example.com/operator@sha256:aa", "4.0.0-0.9_openshift": oauthImage,
	"4.0.0-0.10": "registry.example.com/operator@sha256:aa", "4.0.0-0.10_openshift": oauthImage,
}

// oauth reports on a Deployment that has rolled out oauthImage.
func oauth(mapping versioning.Mapping, release string) conditions.Report {
	d := fixture.Deployment("oauth", oauthImage, 2)
	return mapping.Operand("integrated-oauth-server", release+"_openshift").Applied(d, nil).Deployment(d)
}

// Bugzilla 1695244: the version flipped at random.
func Example_flippingVersion() {
	answers := map[string]int{}
	for range 1000 {
		answers[oauth(mergedMapping, "4.0.0-0.10").Versions[0].Version]++
	}
	fmt.Println(answers)
	// Output: map[4.0.0-0.10_openshift:1000]
}

// Bugzilla 1695244: the operator had the new version and Progressing=False, while its operand had the old one.
func Example_operandLeftBehind() {
	old := versioning.Mapping{"4.0.0-0.9_openshift": oauthImage}
	newImage := versioning.Mapping{"4.0.0-0.9_openshift": oauthImage, "4.0.0-0.10_openshift": "registry.example.com/oauth@sha256:cc"}
	o := newOperator()
	must(
		o.reconcile("before", "4.0.0-0.9", oauth(old, "4.0.0-0.9")),
		o.reconcile("the old image runs", "4.0.0-0.10", oauth(newImage, "4.0.0-0.10")),
		o.reconcile("the key is missing", "4.0.0-0.10", oauth(old, "4.0.0-0.10")),
		o.reconcile("it stays missing", "4.0.0-0.10", oauth(old, "4.0.0-0.10")),
	)
	fmt.Println(oauth(old, "4.0.0-0.10").Err)
	// Output:
	// before: Available=true Progressing=false Degraded=false version="4.0.0-0.9"
	// the old image runs: Available=true Progressing=true Degraded=false version="4.0.0-0.9"
	// the key is missing: Available=true Progressing=true Degraded=false version="4.0.0-0.9"
	// it stays missing: Available=true Progressing=true Degraded=true version="4.0.0-0.9"
	// the version mapping has no image under the key "4.0.0-0.10_openshift"
}

// driver reports on a DaemonSet of one pod, which is ready unless it waits for a reason.
func driver(waiting string) conditions.Report {
	daemonSet := fixture.DaemonSet("driver", "driver:1", 1)
	if waiting != "" {
		daemonSet.Status.NumberAvailable = 0
	}
	return versioning.Operand{Name: "driver", Version: "4.7", Image: "driver:1"}.Applied(daemonSet, nil).DaemonSet(daemonSet, fixture.Pod("driver", "driver:1", waiting))
}

// Bugzilla 1905133: an operator said that all was well while its only pod kept crashing.
func Example_crashLoop() {
	o := newOperator()
	must(
		o.reconcile("installed", "4.7", driver("")),
		o.reconcile("first crash", "4.7", driver("CrashLoopBackOff")),
		o.reconcile("still crashing", "4.7", driver("CrashLoopBackOff")),
	)
	// Output:
	// installed: Available=true Progressing=false Degraded=false version="4.7"
	// first crash: Available=true Progressing=false Degraded=false version="4.7"
	// still crashing: Available=false Progressing=false Degraded=true version="4.7"
}

// Bugzilla 1905133: an operator published the placeholder from its manifest, and nothing said so.
// Development builds use that version, so it is still published.
func Example_placeholderVersion() {
	for _, release := range []string{"0.0.1-snapshot", "4.7"} {
		result, err := conditions.Policy{Release: release}.Evaluate(configv1.ClusterOperatorStatus{}, fixture.FailedAt, conditions.Report{Source: "driver"})
		must(err)
		available, _ := conditions.Find(result.Status.Conditions, configv1.OperatorAvailable)
		fmt.Printf("published %q, called a placeholder: %t\n", conditions.Version(result.Status), strings.Contains(available.Message, "placeholder"))
	}
	// Output:
	// published "0.0.1-snapshot", called a placeholder: true
	// published "4.7", called a placeholder: false
}

// Bugzilla 1626425: a status write got a 404 for an object that existed, and was retried without end.
func Example_noStatusSubresource() {
	o := newOperator()
	o.server.SetStatusSubresource(false)
	err := o.reconcile("", "3.11", conditions.Report{Source: "catalog"})
	fmt.Println(errors.Is(err, update.ErrNoStatusSubresource), "after", o.server.StatusWrites(), "writes")
	fmt.Println(err)
	// Output:
	// true after 4 writes
	// no status subresource: "example" exists but its status cannot be written; add `subresources: {status: {}}` to its CRD: clusteroperators "example" not found
}

func catalog(release string, pods ...corev1.Pod) conditions.Report {
	return versioning.Operand{Name: "catalog", Version: release, Image: "catalog:" + release}.Pods(pods...)
}

var (
	oldPod      = fixture.Pod("catalog", "catalog:4.11", "")
	startingPod = fixture.Pod("catalog", "catalog:4.12", "ContainerCreating")
	newPod      = fixture.Pod("catalog", "catalog:4.12", "")
)

// OCPBUGS-7897: amid conflicts, a catalog counted as upgraded before it had caught up with its new image.
func Example_doneTooEarly() {
	o := newOperator()
	must(o.reconcile("before", "4.11", catalog("4.11", oldPod)))
	o.server.Inject(conditionstest.Conflict, conditionstest.Conflict, conditionstest.Conflict, conditionstest.Conflict, conditionstest.Conflict)
	must(
		o.reconcile("the old pod is ready", "4.12", catalog("4.12", oldPod, startingPod)),
		o.reconcile("the new pod is ready", "4.12", catalog("4.12", newPod)),
	)
	// Output:
	// before: Available=true Progressing=false Degraded=false version="4.11"
	// the old pod is ready: Available=true Progressing=true Degraded=false version="4.11"
	// the new pod is ready: Available=true Progressing=false Degraded=false version="4.12"
}

// OCPBUGS-7897: the catalog's tag stayed the same, and only the imageID of a newer pod showed the change.
func Example_movedTag() {
	const tag = "registry.example.com/catalog:stable"
	pod := func(digest string, minute int, ready corev1.ConditionStatus) corev1.Pod {
		p := fixture.Pod("catalog", tag, "")
		p.CreationTimestamp.Time = fixture.FailedAt.Add(time.Duration(minute) * time.Minute)
		p.Status.Conditions[0].Status = ready
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", ImageID: "registry.example.com/catalog@" + digest}}
		return p
	}
	report := func(release string, pods ...corev1.Pod) conditions.Report {
		return versioning.Operand{Name: "catalog", Version: release, Image: tag}.Pods(pods...)
	}
	serving := pod("sha256:aa", 0, corev1.ConditionTrue)
	o := newOperator()
	must(
		o.reconcile("before", "4.11", report("4.11", serving)),
		o.reconcile("another imageID is not ready", "4.12", report("4.12", serving, pod("sha256:bb", 5, corev1.ConditionFalse))),
		o.reconcile("it is ready", "4.12", report("4.12", pod("sha256:bb", 5, corev1.ConditionTrue))),
	)
	// Output:
	// before: Available=true Progressing=false Degraded=false version="4.11"
	// another imageID is not ready: Available=true Progressing=true Degraded=false version="4.11"
	// it is ready: Available=true Progressing=false Degraded=false version="4.12"
}

// The kind of OCPBUGS-7897 in imports: a cache still has the last release's stream, which is healthy, and this release's tag can never be imported.
func Example_staleStream() {
	stream := func(image string, tags ...fixture.Tag) []imagev1.ImageStream {
		return []imagev1.ImageStream{fixture.Stream("jenkins", append(tags, fixture.From("2", "DockerImage", "", image))...)}
	}
	old, never := stream("jenkins:old", fixture.Has("2", 2)), stream("jenkins:never", fixture.NotFound("2"))
	imports := imageimport.Source{Wanted: stream("jenkins:never")}
	o := newOperator()
	must(
		o.reconcile("before", "4.20", imageimport.Source{Wanted: stream("jenkins:old")}.Report(old)),
		o.reconcile("the cache is empty", "4.21", imports.Report(nil)),
		o.reconcile("the cache is behind", "4.21", imports.Report(old)),
		o.reconcile("the import fails", "4.21", imports.Report(never)),
		o.reconcile("it stays failed", "4.21", imports.Report(never)),
	)
	// Output:
	// before: Available=true Progressing=false Degraded=false version="4.20"
	// the cache is empty: Available=true Progressing=true Degraded=false version="4.20"
	// the cache is behind: Available=true Progressing=true Degraded=false version="4.20"
	// the import fails: Available=true Progressing=true Degraded=false version="4.20"
	// it stays failed: Available=true Progressing=true Degraded=true version="4.20"
}

// The same in workloads: a release changes only a flag, so the last release's Deployment has the right image.
func Example_sameImage() {
	old := fixture.Deployment("web", "web:1", 3)
	applied := old.DeepCopy()
	applied.Generation++
	web := versioning.Operand{Name: "web", Unversioned: true, Image: "web:1"}
	o := newOperator()
	must(
		o.reconcile("before", "4.20", web.Applied(old, nil).Deployment(old)),
		o.reconcile("the apply fails", "4.21", web.Applied(nil, errors.New("EOF")).Deployment(old)),
		o.reconcile("the cache is behind", "4.21", web.Applied(applied, nil).Deployment(old)),
		o.reconcile("pods are replaced", "4.21", web.Applied(applied, nil).Deployment(conditionstest.RollingOut(applied))),
		o.reconcile("they have the flag", "4.21", web.Applied(applied, nil).Deployment(conditionstest.Healthy(applied))),
	)
	fmt.Println(web.Deployment(old).Err)
	// Output:
	// before: Available=true Progressing=false Degraded=false version="4.20"
	// the apply fails: Available=true Progressing=true Degraded=false version="4.20"
	// the cache is behind: Available=true Progressing=true Degraded=false version="4.20"
	// pods are replaced: Available=true Progressing=true Degraded=false version="4.20"
	// they have the flag: Available=true Progressing=false Degraded=false version="4.21"
	// nothing shows that its workload was applied for this release: pass the result of your apply to Operand.Applied
}

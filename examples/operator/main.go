// Operator is a small controller-runtime operator that reports through steadystate. It runs one
// Deployment and one ImageStream, and reads a skip list from a ConfigMap. Copy it to start yours.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/conditions/update"
)

const operatorName = "example"

// OpenShift's usual timings for leader election, which ride out a minute without the API server.
const (
	usualLease = 137 * time.Second
	usualRenew = 107 * time.Second
	usualRetry = 26 * time.Second
)

// settings come from the operator's Deployment, where building a release fills them in.
type settings struct {
	namespace, release                       string
	operatorImage, operandImage, sampleImage string
	metricsAddress                           string
	degradedDelay, poll, lease               time.Duration
}

func main() {
	var s settings
	flag.StringVar(&s.namespace, "namespace", "openshift-example", "where the operator and its operands live")
	flag.StringVar(&s.release, "release", os.Getenv("RELEASE_VERSION"), "the release that this operator belongs to")
	flag.StringVar(&s.operatorImage, "operator-image", os.Getenv("OPERATOR_IMAGE"), "this operator's own image, to publish as a version")
	flag.StringVar(&s.operandImage, "operand-image", os.Getenv("OPERAND_IMAGE"), "the image of the Deployment")
	flag.StringVar(&s.sampleImage, "sample-image", os.Getenv("SAMPLE_IMAGE"), "the image that the ImageStream imports")
	flag.StringVar(&s.metricsAddress, "metrics-address", "", "where to serve /metrics, such as 127.0.0.1:8080 (default nowhere)")
	flag.DurationVar(&s.degradedDelay, "degraded-delay", 0, "how long a fault lasts before Degraded (default 2m)")
	flag.DurationVar(&s.poll, "poll", 0, "how often to check the ClusterOperator for edits (default 1m)")
	flag.DurationVar(&s.lease, "lease", usualLease, "how long a leader that has died keeps its lease")
	flag.Parse()

	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := run(ctrl.SetupSignalHandler(), s); err != nil {
		ctrl.Log.Error(err, "the operator stopped")
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings) error {
	if s.release == "" || s.operandImage == "" || s.sampleImage == "" {
		return errors.New("set RELEASE_VERSION, OPERAND_IMAGE and SAMPLE_IMAGE, or their flags")
	}
	if s.lease < time.Second {
		return fmt.Errorf("--lease is %s, but a lease is counted in whole seconds", s.lease)
	}
	mgr, err := newManager(s)
	if err != nil {
		return fmt.Errorf("creating the manager: %w", err)
	}
	status, err := addReporter(mgr, s)
	if err != nil {
		return fmt.Errorf("creating the reporter: %w", err)
	}
	if err := metrics.Registry.Register(statusMetrics{status}); err != nil {
		return fmt.Errorf("registering the metrics: %w", err)
	}
	if err := errors.Join(addOperandController(mgr, s, status), addImportController(mgr, s, status)); err != nil {
		return fmt.Errorf("creating the controllers: %w", err)
	}
	return mgr.Start(ctx)
}

func newManager(s settings) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), configv1.Install(scheme), imagev1.Install(scheme)); err != nil {
		return nil, err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	config.Wrap(update.Transport) // so that the reporter waits out a Retry-After in full
	scale := float64(s.lease) / float64(usualLease)
	renew, retry := time.Duration(scale*float64(usualRenew)), time.Duration(scale*float64(usualRetry))
	return ctrl.NewManager(config, ctrl.Options{
		Scheme:                        scheme,
		Cache:                         cache.Options{DefaultNamespaces: map[string]cache.Config{s.namespace: {}}},
		Client:                        client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&imagev1.ImageStream{}}}},
		Metrics:                       metricsserver.Options{BindAddress: cmp.Or(s.metricsAddress, "0")}, // "0" is off
		LeaderElection:                true,
		LeaderElectionID:              operatorName + "-operator",
		LeaderElectionNamespace:       s.namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &s.lease,
		RenewDeadline:                 &renew,
		RetryPeriod:                   &retry,
	})
}

// singleton builds a controller with one request, which is queued at the start, so that every
// source reports even when nothing exists yet, and whenever a watched object changes.
func singleton(mgr ctrl.Manager, name string, watched ...client.Object) *builder.Builder {
	// A source stays Degraded until a reconcile succeeds, and the default backoff grows to 16 minutes.
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](5*time.Millisecond, time.Minute)
	b := ctrl.NewControllerManagedBy(mgr).Named(name).WithOptions(controller.Options{RateLimiter: retries}).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			queue.Add(ctrl.Request{})
			return nil
		}))
	for _, obj := range watched {
		b = b.Watches(obj, enqueueSingleton())
	}
	return b
}

func enqueueSingleton() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{{}} })
}

// addReporter is all the wiring that status reporting needs.
func addReporter(mgr ctrl.Manager, s settings) (*reporter.Reporter, error) {
	status, err := reporter.New(configclient.NewForConfigOrDie(mgr.GetConfig()).ClusterOperators(), reporter.Config{
		Name: operatorName, Poll: s.poll, OnChange: announce(mgr),
		Policy: conditions.Policy{
			Release: s.release, Sources: []string{operandName, importsName},
			Delays: conditions.Delays{Degraded: s.degradedDelay}, RelatedObjects: relatedObjects(s),
		},
	})
	if err != nil {
		return nil, err
	}
	return status, mgr.Add(status)
}

// relatedObjects is what must-gather collects. The ClusterOperator's manifest lists the same.
func relatedObjects(s settings) []configv1.ObjectReference {
	return []configv1.ObjectReference{
		{Resource: "namespaces", Name: s.namespace},
		{Group: "image.openshift.io", Resource: "imagestreams", Namespace: s.namespace},
	}
}

// announce logs each stored change and records it as an event.
func announce(mgr ctrl.Manager) func(*configv1.ClusterOperator, []conditions.Change) {
	events := mgr.GetEventRecorder(operatorName + "-operator")
	return func(co *configv1.ClusterOperator, changes []conditions.Change) {
		for _, change := range changes {
			ctrl.Log.Info("status changed", "change", change.String())
			// The action keeps the events of one write apart. A note may have 1,024 bytes.
			events.Eventf(co, nil, corev1.EventTypeNormal, "StatusChanged", "Report "+string(change.Condition)+change.Operand, "%.250s", change)
		}
	}
}

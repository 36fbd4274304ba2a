// Operator is a small controller-runtime operator that reports through steadystate. It runs one
// Deployment and one ImageStream, and reads a skip list from a ConfigMap. Copy it to start yours.
package main

import (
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
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const operatorName = "example"

// settings come from the operator's Deployment, where building a release fills them in.
type settings struct {
	namespace, release, operandImage, sampleImage string
	degradedDelay, poll                           time.Duration
}

func main() {
	var s settings
	flag.StringVar(&s.namespace, "namespace", "openshift-example", "where the operator and its operands live")
	flag.StringVar(&s.release, "release", os.Getenv("RELEASE_VERSION"), "the release that this operator belongs to")
	flag.StringVar(&s.operandImage, "operand-image", os.Getenv("OPERAND_IMAGE"), "the image of the Deployment")
	flag.StringVar(&s.sampleImage, "sample-image", os.Getenv("SAMPLE_IMAGE"), "the image that the ImageStream imports")
	flag.DurationVar(&s.degradedDelay, "degraded-delay", 0, "how long a fault lasts before Degraded (default 2m)")
	flag.DurationVar(&s.poll, "poll", 0, "how often to check the ClusterOperator for edits (default 1m)")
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
	mgr, err := newManager(s)
	if err != nil {
		return fmt.Errorf("creating the manager: %w", err)
	}
	status, err := addReporter(mgr, s)
	if err != nil {
		return fmt.Errorf("creating the reporter: %w", err)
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
	// OpenShift's usual timings, which ride out a minute without the API server.
	lease, renew, retry := 137*time.Second, 107*time.Second, 26*time.Second
	return ctrl.NewManager(config, ctrl.Options{
		Scheme:                        scheme,
		Cache:                         cache.Options{DefaultNamespaces: map[string]cache.Config{s.namespace: {}}},
		Metrics:                       metricsserver.Options{BindAddress: "0"},
		LeaderElection:                true,
		LeaderElectionID:              operatorName + "-operator",
		LeaderElectionNamespace:       s.namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &lease,
		RenewDeadline:                 &renew,
		RetryPeriod:                   &retry,
	})
}

// singleton builds a controller with one request, which is queued at the start, so that every
// source reports even when nothing exists yet, and whenever a watched object changes.
func singleton(mgr ctrl.Manager, name string, watched ...client.Object) *builder.Builder {
	b := ctrl.NewControllerManagedBy(mgr).Named(name).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			queue.Add(ctrl.Request{})
			return nil
		}))
	for _, obj := range watched {
		b = b.Watches(obj, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
			return []ctrl.Request{{}}
		}))
	}
	return b
}

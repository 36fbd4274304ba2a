package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/imageimport"
)

const (
	importsName       = "imports"
	streamName        = "sample"
	skipListName      = "skip-list" // a ConfigMap whose key "skip" holds names, one to a line
	versionAnnotation = "example.openshift.io/version"
)

// importController ships one ImageStream, reports on all those of the namespace, and retries failed imports.
type importController struct {
	settings
	client   client.Client
	status   *reporter.Reporter
	attempts imageimport.Attempts
}

func addImportController(mgr ctrl.Manager, s settings, status *reporter.Reporter) error {
	return singleton(mgr, importsName, &imagev1.ImageStream{}, &corev1.ConfigMap{}).
		Complete(&importController{settings: s, client: mgr.GetClient(), status: status})
}

func (c *importController) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	skip, streams, err := c.sync(ctx)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) { // the cache lags, which is no fault
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	if err != nil {
		return ctrl.Result{}, errors.Join(err, c.status.Report(conditions.Report{Source: importsName, Err: err}))
	}

	// The annotation keeps the old release's healthy stream from publishing the new version.
	source := imageimport.Source{
		Name: importsName, Expect: []string{streamName}, Skip: skip,
		Annotations: map[string]string{versionAnnotation: c.release},
	}
	if unused := source.UnusedSkips(streams); len(unused) > 0 {
		ctrl.LoggerFrom(ctx).Info("skip entries match nothing", "entries", unused)
	}
	if err := c.status.Report(source.Report(streams)); err != nil {
		return ctrl.Result{}, err
	}

	now := time.Now()
	plan := source.Retry(streams, c.attempts, now)
	c.attempts = plan.Attempts
	for i := range plan.Imports {
		if err := c.client.Create(ctx, &plan.Imports[i]); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "retrying an import", "stream", plan.Imports[i].Name)
		}
	}
	if plan.Next.IsZero() {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{RequeueAfter: plan.Next.Sub(now)}, nil
}

// sync applies the stream unless it is skipped, and returns the skip list and all the streams.
func (c *importController) sync(ctx context.Context) ([]string, []imagev1.ImageStream, error) {
	var config corev1.ConfigMap
	if err := c.client.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: skipListName}, &config); client.IgnoreNotFound(err) != nil {
		return nil, nil, fmt.Errorf("reading the skip list: %w", err)
	}
	skip := strings.Fields(config.Data["skip"])
	if !slices.Contains(skip, streamName) {
		if err := c.applyStream(ctx); err != nil {
			return nil, nil, fmt.Errorf("applying the ImageStream: %w", err)
		}
	}
	var streams imagev1.ImageStreamList
	if err := c.client.List(ctx, &streams, client.InNamespace(c.namespace)); err != nil {
		return nil, nil, fmt.Errorf("listing the ImageStreams: %w", err)
	}
	return skip, streams.Items, nil
}

func (c *importController) applyStream(ctx context.Context) error {
	stream := &imagev1.ImageStream{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: streamName}}
	_, err := controllerutil.CreateOrUpdate(ctx, c.client, stream, func() error {
		metav1.SetMetaDataAnnotation(&stream.ObjectMeta, versionAnnotation, c.release)
		if len(stream.Spec.Tags) != 1 { // otherwise keep what the server has added to the tag
			stream.Spec.Tags = []imagev1.TagReference{{ReferencePolicy: imagev1.TagReferencePolicy{Type: imagev1.SourceTagReferencePolicy}}}
		}
		stream.Spec.Tags[0].Name = "latest"
		stream.Spec.Tags[0].From = &corev1.ObjectReference{Kind: "DockerImage", Name: c.sampleImage}
		return nil
	})
	return err
}

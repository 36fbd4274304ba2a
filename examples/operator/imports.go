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
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/imageimport"
)

const (
	importsName  = "imports"
	streamName   = "sample"
	skipListName = "skip-list" // a ConfigMap whose key "skip" holds names, one to a line
)

// importController ships one ImageStream, reports on its imports, and retries failed imports.
type importController struct {
	settings
	client  client.Client
	status  *reporter.Reporter
	retries *imageimport.Retries
}

// addImportController does not depend on the image API, which is served by another server and can be
// down. A watch that cannot sync would stop the manager after two minutes, and meanwhile keep every
// controller on its cache from starting. So the streams have a cache of their own, which nothing
// waits for. It only wakes the controller, which reads them from the server and reports any error.
func addImportController(mgr ctrl.Manager, s settings, status *reporter.Reporter) error {
	streams, err := cache.New(mgr.GetConfig(), cache.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), DefaultNamespaces: map[string]cache.Config{s.namespace: {}},
	})
	if err != nil {
		return err
	}
	if err := mgr.Add(streams); err != nil {
		return err
	}
	watch := source.Kind[client.Object](streams, &imagev1.ImageStream{}, enqueueSingleton())
	return singleton(mgr, importsName, &corev1.ConfigMap{}).
		WatchesRawSource(source.Func(watch.Start)). // as a Func it has no WaitForSync
		Complete(&importController{settings: s, client: mgr.GetClient(), status: status, retries: &imageimport.Retries{}})
}

func (c *importController) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	skip, streams, err := c.sync(ctx)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) { // an import got there first, which is no fault
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	if err != nil {
		return ctrl.Result{}, errors.Join(err, c.status.Report(conditions.Report{Source: importsName, Err: err}))
	}

	imports := imageimport.Source{Name: importsName, Wanted: []imagev1.ImageStream{c.wanted()}, Skip: skip, Retries: c.retries}
	if unused := imports.UnusedSkips(streams); len(unused) > 0 {
		ctrl.LoggerFrom(ctx).Info("skip entries match nothing", "entries", unused)
	}
	// The report comes first, since a retry takes as long as the registry does.
	if err := c.status.Report(imports.Report(streams)); err != nil {
		return ctrl.Result{}, err
	}

	now := time.Now()
	c.retries = imports.SendRetries(streams, now, func(request *imagev1.ImageStreamImport) error { return c.client.Create(ctx, request) })
	if c.retries.Next.IsZero() {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{RequeueAfter: c.retries.Next.Sub(now)}, nil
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

// wanted is the stream of this release.
func (c *importController) wanted() imagev1.ImageStream {
	return imagev1.ImageStream{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: streamName},
		Spec: imagev1.ImageStreamSpec{Tags: []imagev1.TagReference{{
			Name: "latest", From: &corev1.ObjectReference{Kind: "DockerImage", Name: c.sampleImage},
			ReferencePolicy: imagev1.TagReferencePolicy{Type: imagev1.SourceTagReferencePolicy},
		}}},
	}
}

// applyStream sets the source of each wanted tag. It keeps other tags, and what the server has added.
func (c *importController) applyStream(ctx context.Context) error {
	wanted := c.wanted()
	stream := &imagev1.ImageStream{ObjectMeta: wanted.ObjectMeta}
	_, err := controllerutil.CreateOrUpdate(ctx, c.client, stream, func() error {
		for _, tag := range wanted.Spec.Tags {
			i := slices.IndexFunc(stream.Spec.Tags, func(live imagev1.TagReference) bool { return live.Name == tag.Name })
			if i < 0 {
				stream.Spec.Tags = append(stream.Spec.Tags, tag)
			} else {
				stream.Spec.Tags[i].From = tag.From
			}
		}
		return nil
	})
	return err
}

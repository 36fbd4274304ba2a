package decode

import (
	"path/filepath"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Kind is a kind of object that can be read.
type Kind string

// The kinds that can be read. Any other is passed over.
const (
	ImageStream     Kind = "ImageStream"
	ClusterOperator Kind = "ClusterOperator"
	ClusterVersion  Kind = "ClusterVersion"
	SamplesConfig   Kind = "Config"
	Deployment      Kind = "Deployment"
	DaemonSet       Kind = "DaemonSet"
	StatefulSet     Kind = "StatefulSet"
	Pod             Kind = "Pod"
)

// Template is never returned, but the ImageStreams in one are.
const Template Kind = "Template"

// Resembles is whether a name is the kind's, but for its case or what stands around it.
func (k Kind) Resembles(name string) bool {
	return strings.EqualFold(strings.Trim(name, " .,"), string(k))
}

// Keywords returns words of which an object of the kind has at least one, even if it does not say its kind.
func (k Kind) Keywords() []string {
	keywords := []string{string(k), string(k) + "List"}
	for _, info := range kinds {
		if info.kind == k {
			for _, field := range info.uniqueFields {
				keywords = append(keywords, strings.Split(field, ".")[1])
			}
		}
	}
	if k == ClusterOperator {
		keywords = append(keywords, "versions", "Progressing") // see isBareOperator
	}
	return keywords
}

// kindInfo says how to recognise a kind and what to decode it into.
type kindInfo struct {
	kind  Kind
	group string
	blank func() metav1.Object
	// uniqueFields are those that only this kind has, for objects that do not say their kind.
	uniqueFields []string
}

var kinds = []kindInfo{
	{ImageStream, imagev1.GroupName, func() metav1.Object { return &imagev1.ImageStream{} },
		[]string{"spec.tags", "status.tags", "spec.lookupPolicy", "spec.dockerImageRepository", "status.dockerImageRepository"}},
	{ClusterVersion, configv1.GroupName, func() metav1.Object { return &configv1.ClusterVersion{} },
		[]string{"spec.clusterID", "status.desired.version"}},
	{ClusterOperator, configv1.GroupName, func() metav1.Object { return &configv1.ClusterOperator{} },
		[]string{"status.relatedObjects", "status.extension"}},
	{SamplesConfig, samplesv1.GroupName, func() metav1.Object { return &samplesv1.Config{} },
		[]string{"spec.skippedImagestreams", "spec.samplesRegistry", "spec.architectures"}},
	{DaemonSet, appsv1.GroupName, func() metav1.Object { return &appsv1.DaemonSet{} }, []string{"status.desiredNumberScheduled"}},
	{StatefulSet, appsv1.GroupName, func() metav1.Object { return &appsv1.StatefulSet{} }, []string{"spec.podManagementPolicy", "spec.serviceName"}},
	{Deployment, appsv1.GroupName, func() metav1.Object { return &appsv1.Deployment{} }, []string{"spec.progressDeadlineSeconds"}},
	{Pod, "", func() metav1.Object { return &corev1.Pod{} }, []string{"spec.containers"}},
}

// recognise goes by what the object says it is, then by its list, then by its shape and place.
func recognise(n *yaml.Node, listed Kind, path string) (kindInfo, bool) {
	kind := Kind(scalar(lookUp(n, "kind")))
	group, _, grouped := strings.Cut(scalar(lookUp(n, "apiVersion")), "/")
	if kind == "" {
		kind = listed
	}
	for _, info := range kinds {
		hasUniqueField := func() bool {
			return slices.ContainsFunc(info.uniqueFields, func(field string) bool { return lookUp(n, strings.Split(field, ".")...) != nil })
		}
		switch {
		case grouped && group != info.group:
		case kind == info.kind && (grouped || kind != SamplesConfig || hasUniqueField()): // many groups have a Config
			return info, true
		case kind == "" && lookUp(n, "metadata", "name") != nil && (hasUniqueField() || info.kind == ClusterOperator && isBareOperator(n, path)):
			return info, true
		}
	}
	return kindInfo{}, false
}

// isBareOperator recognises a ClusterOperator that has none of its unique fields: by its empty spec and
// its conditions or versions, or by its folder in an Insights archive.
func isBareOperator(n *yaml.Node, path string) bool {
	spec, _ := entries(lookUp(n, "spec"))
	if len(spec) > 0 || lookUp(n, "metadata", "namespace") != nil {
		return false
	}
	if lookUp(n, "status", "versions") != nil || filepath.Base(filepath.Dir(path)) == "clusteroperator" {
		return true
	}
	list := lookUp(n, "status", "conditions")
	return list != nil && slices.ContainsFunc(list.Content, func(c *yaml.Node) bool {
		return scalar(lookUp(c, "type")) == string(configv1.OperatorProgressing)
	})
}

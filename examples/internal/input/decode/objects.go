package decode

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// collectDocument also opens a Template that a server stored, if the file was named and it stands alone.
// Those of a must-gather or a list hold streams that were never created.
func (f *file) collectDocument(n *yaml.Node) error {
	if f.Named && Kind(scalar(lookUp(n, "kind"))) == Template {
		return f.collectTemplate(n)
	}
	return f.collect(n, "")
}

// collect takes the objects from a node, which may be a list, a Template or a watch event.
// listed is the kind that the enclosing list gives its items.
func (f *file) collect(n *yaml.Node, listed Kind) error {
	n = resolve(n)
	top, err := entries(n)
	if err != nil {
		return err
	}
	kind := scalar(top["kind"])
	itemKind, isList := strings.CutSuffix(kind, "List")
	switch {
	case eventType(n) != "":
		return f.collectEvent(n)
	case Kind(kind) == Template && lookUp(n, "metadata", "uid") == nil:
		return f.collectTemplate(n)
	case top["items"] != nil && (isList || kind == ""):
		n, listed = top["items"], Kind(itemKind)
	}
	if n.Kind != yaml.SequenceNode {
		return f.collectObject(n, listed, false)
	}
	for _, item := range n.Content {
		if err := f.collect(item, listed); err != nil {
			return err
		}
	}
	return nil
}

// eventType returns the type of what --output-watch-events prints, and nothing for anything else.
func eventType(n *yaml.Node) watch.EventType {
	typ := watch.EventType(scalar(lookUp(n, "type")))
	known := []watch.EventType{watch.Added, watch.Modified, watch.Deleted, watch.Bookmark, watch.Error}
	if lookUp(n, "object") == nil || !slices.Contains(known, typ) {
		return ""
	}
	return typ
}

func (f *file) collectEvent(n *yaml.Node) error {
	f.Recording = true
	typ, object := eventType(n), lookUp(n, "object")
	switch typ {
	case watch.Bookmark:
		return nil
	case watch.Error:
		f.warnings = append(f.warnings, "the watch failed, so states may be missing: "+scalar(lookUp(object, "message")))
		return nil
	default:
		return f.collectObject(object, "", typ == watch.Deleted)
	}
}

func (f *file) collectObject(n *yaml.Node, listed Kind, deleted bool) error {
	info, wanted := f.recognise(n, listed)
	if n.Kind != yaml.MappingNode || !wanted {
		f.warnOfMisspeltKind(n)
		return nil
	}
	obj := info.blank()
	err := unmarshal(n, obj)
	if err == nil {
		err = checkWhole(obj)
	}
	if err != nil {
		return fmt.Errorf("%s%s: %w", at(n), strings.TrimSpace(string(info.kind)+" "+scalar(lookUp(n, "metadata", "name"))), err)
	}
	// So that copies from a list and from a file of their own compare equal.
	if typed, ok := obj.(interface{ GetObjectKind() schema.ObjectKind }); ok {
		typed.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{Group: info.group, Version: "v1", Kind: string(info.kind)})
	}
	r := Record{Path: f.Path, Named: f.Named, Kind: info.kind, Object: obj, Deleted: deleted, Writes: writeTimes(obj)}
	obj.SetManagedFields(nil) // oc get hides them, and a must-gather does not
	f.records = append(f.records, r)
	return nil
}

// warnOfMisspeltKind names a kind such as Imagestream, which would otherwise be passed over as unknown.
func (f *file) warnOfMisspeltKind(n *yaml.Node) {
	written := scalar(lookUp(n, "kind"))
	for _, kind := range f.Kinds {
		if written != string(kind) && kind.Resembles(written) {
			f.warnings = append(f.warnings, fmt.Sprintf("%san object of the kind %q is passed over; did you mean %s?", at(n), written, kind))
		}
	}
}

// writeTimes returns the managed fields without their bulk, the lists of fields.
func writeTimes(obj metav1.Object) []metav1.ManagedFieldsEntry {
	var writes []metav1.ManagedFieldsEntry
	for _, entry := range obj.GetManagedFields() {
		writes = append(writes, metav1.ManagedFieldsEntry{Manager: entry.Manager, Time: entry.Time})
	}
	return writes
}

// checkWhole finds what no server writes and a cut leaves: oc sorts keys, so names and types come last.
func checkWhole(obj metav1.Object) error {
	missing := ""
	switch o := obj.(type) {
	case *samplesv1.Config:
		o.Name = samplesv1.ConfigName // there is only one, and Insights archives drop its metadata
	case *imagev1.ImageStream:
		if slices.ContainsFunc(o.Spec.Tags, func(t imagev1.TagReference) bool { return t.Name == "" }) ||
			slices.ContainsFunc(o.Status.Tags, func(t imagev1.NamedTagEventList) bool { return t.Tag == "" }) {
			missing = "a tag has no name"
		}
		for _, t := range o.Spec.Tags { // a misspelt kind would pass for a tag that needs no import
			if missing == "" && t.From != nil && !slices.Contains([]string{"", "DockerImage", "ImageStreamTag", "ImageStreamImage"}, t.From.Kind) {
				return fmt.Errorf("tag %s is from a %q; use DockerImage, ImageStreamTag or ImageStreamImage", t.Name, t.From.Kind)
			}
		}
	case *configv1.ClusterOperator:
		if n := len(o.Status.Conditions); n > 0 && o.Status.Conditions[n-1].Type == "" && o.Status.Versions == nil {
			missing = "its last condition has no type"
		}
	}
	if obj.GetName() == "" {
		missing = "it has no metadata.name"
	}
	if missing != "" {
		return errors.New(missing + "; is the file cut off?")
	}
	return nil
}

var parameterUse = regexp.MustCompile(`\$\{\w+\}`)

// collectTemplate takes a Template's ImageStreams, with the parameters that have a value filled in.
func (f *file) collectTemplate(n *yaml.Node) error {
	const longestValue = 255 // no name is longer, and a long value could multiply the file's size
	values := map[string]string{}
	for _, parameter := range elements(lookUp(n, "parameters")) {
		if value := scalar(lookUp(parameter, "value")); value != "" && len(value) <= longestValue {
			values["${"+scalar(lookUp(parameter, "name"))+"}"] = value
		}
	}
	for _, object := range elements(lookUp(n, "objects")) {
		if Kind(scalar(lookUp(object, "kind"))) != ImageStream {
			continue
		}
		fillIn(object, values)
		if err := f.collectObject(resolve(object), "", false); err != nil {
			return err
		}
	}
	return nil
}

func fillIn(n *yaml.Node, values map[string]string) {
	n.Value = parameterUse.ReplaceAllStringFunc(n.Value, func(use string) string {
		if value, known := values[use]; known {
			return value
		}
		return use
	})
	for _, child := range n.Content {
		fillIn(child, values)
	}
}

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

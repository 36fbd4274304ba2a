package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/examples/internal/input"
	"github.com/steadystate/steadystate/versioning"
)

// operandFlag is one --operand. Its namespace and kind may be empty.
type operandFlag struct {
	namespace, name, image string
	kind                   input.Kind
}

func parseOperand(value string) (operandFlag, error) {
	path, image, _ := strings.Cut(value, "=")
	parts := strings.Split(path, "/")
	operand := operandFlag{name: parts[len(parts)-1], image: image}
	malformed := image == "" || slices.Contains(parts, "")
	for _, part := range parts[:len(parts)-1] {
		switch kind := workloadKind(part); {
		case kind != "" && operand.kind == "":
			operand.kind = kind
		case operand.namespace == "":
			operand.namespace = part
		default:
			malformed = true
		}
	}
	if malformed {
		return operand, errors.New("use [namespace/][kind/]name=IMAGE, where the kind is deployment, daemonset or statefulset")
	}
	return operand, nil
}

// workloadKind knows the spellings that oc does.
func workloadKind(word string) input.Kind {
	switch strings.TrimSuffix(strings.ToLower(word), ".apps") {
	case "deployment", "deployments", "deploy":
		return input.Deployment
	case "daemonset", "daemonsets", "ds":
		return input.DaemonSet
	case "statefulset", "statefulsets", "sts":
		return input.StatefulSet
	}
	return ""
}

// workload is one in the input, with the library's way to report on it.
type workload struct {
	kind   input.Kind
	meta   *metav1.ObjectMeta
	report func(versioning.Operand) conditions.Report
}

func workloads(set *input.Set) []workload {
	pods := input.All[corev1.Pod](set)
	var all []workload
	for _, w := range input.All[appsv1.Deployment](set) {
		all = append(all, workload{input.Deployment, &w.ObjectMeta, func(o versioning.Operand) conditions.Report { return o.Deployment(&w, pods...) }})
	}
	for _, w := range input.All[appsv1.DaemonSet](set) {
		all = append(all, workload{input.DaemonSet, &w.ObjectMeta, func(o versioning.Operand) conditions.Report { return o.DaemonSet(&w, pods...) }})
	}
	for _, w := range input.All[appsv1.StatefulSet](set) {
		all = append(all, workload{input.StatefulSet, &w.ObjectMeta, func(o versioning.Operand) conditions.Report { return o.StatefulSet(&w, pods...) }})
	}
	return all
}

func reportOperands(opts options, set *input.Set) (reports []conditions.Report, warnings []string, err error) {
	all := workloads(set)
	for i, flag := range opts.operands {
		// Nobody here has applied anything, so any stored workload will do as the result, and only the image tells.
		operand := versioning.Operand{Name: flag.name, Version: opts.release, Image: flag.image}.Applied(&metav1.ObjectMeta{ResourceVersion: "any"}, nil)
		report, found, err := flag.report(operand, all, opts.namespace)
		if err != nil {
			return nil, nil, err
		}
		if !found {
			warnings = append(warnings, fmt.Sprintf("no workload in the input matches --operand %s, so it counts as absent", flag))
		}
		namesake := slices.ContainsFunc(opts.operands, func(other operandFlag) bool { return other.name == flag.name && other != flag })
		if namesake || flag.name == "imports" || flag.name == "samples" {
			report.Source = "operand/" + flag.String()
		}
		if slices.ContainsFunc(opts.operands[:i], func(other operandFlag) bool { return other.String() == flag.String() }) {
			return nil, nil, fmt.Errorf("--operand %s is given twice", flag)
		}
		reports = append(reports, report)
	}
	return reports, warnings, nil
}

func (f operandFlag) String() string {
	parts := slices.DeleteFunc([]string{f.namespace, strings.ToLower(string(f.kind)), f.name}, func(part string) bool { return part == "" })
	return strings.Join(parts, "/")
}

// report finds the flag's workload. Among several of that name, --namespace decides.
func (f operandFlag) report(operand versioning.Operand, all []workload, preferred string) (conditions.Report, bool, error) {
	matches := slices.DeleteFunc(slices.Clone(all), func(w workload) bool {
		return w.meta.Name != f.name || w.kind != cmp.Or(f.kind, w.kind) || w.meta.Namespace != cmp.Or(f.namespace, w.meta.Namespace)
	})
	if slices.ContainsFunc(matches, func(w workload) bool { return w.meta.Namespace == preferred }) {
		matches = slices.DeleteFunc(matches, func(w workload) bool { return w.meta.Namespace != preferred })
	}
	switch {
	case len(matches) == 1:
		return matches[0].report(operand), true, nil
	case len(matches) > 1:
		names := make([]string, len(matches))
		for i, w := range matches {
			names[i] = operandFlag{namespace: w.meta.Namespace, kind: w.kind, name: f.name}.String()
		}
		return conditions.Report{}, false, fmt.Errorf("--operand %s is ambiguous; use one of %s", f, strings.Join(names, ", "))
	case f.kind == input.DaemonSet:
		return operand.DaemonSet(nil), false, nil
	case f.kind == input.StatefulSet:
		return operand.StatefulSet(nil), false, nil
	}
	return operand.Deployment(nil), false, nil
}

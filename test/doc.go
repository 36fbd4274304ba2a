// Package test runs the library and the example operator against a real kube-apiserver and etcd,
// and benchmarks the library beside library-go and client-go. Run it with make test or make bench.
package test

package test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// fault answers a request in the API server's place. It may pass the request on to server.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// proxy stands between a client and the test's API server. It listens on loopback and speaks HTTP/2.
type proxy struct {
	// config is for clients, who have the rights of the proxy's own user.
	config *rest.Config

	requests atomic.Int64

	mu      sync.Mutex
	fault   fault
	replies map[int]int
}

func newProxy(t *testing.T, upstream *rest.Config) *proxy {
	target, err := url.Parse(upstream.Host)
	require.NoError(t, err)
	transport, err := rest.TransportFor(upstream)
	require.NoError(t, err)

	p := &proxy{replies: map[int]int{}}
	forward := &httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
		},
		ModifyResponse: func(r *http.Response) error {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.replies[r.StatusCode]++
			return nil
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		p.current()(w, r, forward)
	}))
	front.EnableHTTP2 = true
	front.StartTLS()
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	p.config = &rest.Config{Host: front.URL, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
	return p
}

// kubeconfig writes one that leads through the proxy, and returns its path.
func (p *proxy) kubeconfig(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: p.config.Host, CertificateAuthorityData: p.config.CAData}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}, path))
	return path
}

// inject replaces the fault. Nil is none.
func (p *proxy) inject(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = f
}

func (p *proxy) current() fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fault == nil {
		return pass
	}
	return p.fault
}

// serverReplies counts the real server's replies by status code.
func (p *proxy) serverReplies() map[int]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.replies)
}

func pass(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

// refuse answers as the API server words that status code.
func refuse(code int) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if code == http.StatusNotFound { // as for a CRD that is not served yet
			http.NotFound(w, r)
			return
		}
		status := apierrors.NewGenericServerResponse(code, r.Method, resourceOf(operatorKind).GroupResource(), "", "", 0, false).Status()
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(status) // the client may have left
	}
}

// throttle answers as the server's flow control does: in plain text, with the wait in a header.
func throttle(wait time.Duration) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", fmt.Sprint(wait.Seconds()))
		http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
	}
}

// halfReply lets the server do the work, sends half of its reply, and goes on as then does.
func halfReply(then fault) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
		_ = http.NewResponseController(w).Flush()
		then(w, r, server)
	}
}

// reset ends the HTTP/2 stream with an error.
func reset(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// hang says nothing until the client leaves.
func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// when applies the fault to some requests, and passes the others on.
func (f fault) when(applies func(*http.Request) bool) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if applies(r) {
			f(w, r, server)
		} else {
			pass(w, r, server)
		}
	}
}

func (f fault) onWrites() fault {
	return f.when(func(r *http.Request) bool { return r.Method == http.MethodPut })
}

func (f fault) onPath(part string) fault {
	return f.when(func(r *http.Request) bool { return strings.Contains(r.URL.Path, part) })
}

func (f fault) once() fault {
	var struck atomic.Bool
	return f.when(func(*http.Request) bool { return !struck.Swap(true) })
}

package controlplane

import (
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// proxy stands in for kube-proxy on a Service's ClusterIP. Each new connection goes to the next pod whose /readyz
// passed at the last look, and stays with it, as conntrack would have it.
type proxy struct {
	listener net.Listener
	closed   chan struct{}

	mutex       sync.Mutex
	pods, ready []*Ferry
	turn        int
}

const readinessPeriod = 100 * time.Millisecond

func newProxy(address string) (*proxy, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	p := &proxy{listener: listener, closed: make(chan struct{})}
	go func() {
		defer close(p.closed)
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go p.forward(caller)
		}
	}()
	go wait.Until(p.probe, readinessPeriod, p.closed)
	return p, nil
}

func (p *proxy) add(pod *Ferry) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.pods = append(p.pods, pod)
}

func (p *proxy) probe() {
	p.mutex.Lock()
	pods := slices.Clone(p.pods)
	p.mutex.Unlock()
	ready := slices.DeleteFunc(pods, func(pod *Ferry) bool { return !pod.Running() || !pod.Ready() })
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.ready = ready
}

func (p *proxy) sendsTo(pod *Ferry) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Contains(p.ready, pod)
}

func (p *proxy) next() (address string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.turn++
	if len(p.ready) == 0 {
		return ""
	}
	return p.ready[p.turn%len(p.ready)].address
}

func (p *proxy) forward(caller net.Conn) {
	defer caller.Close()
	pod, err := net.Dial("tcp", p.next())
	if err != nil {
		return
	}
	defer pod.Close()
	go func() {
		_, _ = io.Copy(pod, caller) // either end sees a failure for itself
		_ = pod.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(caller, pod)
}

package reporter

import (
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

const (
	// maxQueued bounds the calls that wait behind one that blocks.
	maxQueued = 256
	// callbackTimeout is how long Start waits for callbacks when it is asked to return.
	callbackTimeout = time.Second
)

// callbacks runs the user's functions one at a time and in order, on a goroutine that nothing waits for.
type callbacks struct {
	// name is the Config field that they come from, and onError is told when they panic or fall behind.
	name    string
	onError func(error)

	mu    sync.Mutex
	queue []func()
	// idle is closed when the queue has run empty. It is nil while no goroutine runs.
	idle chan struct{}
	// dropping is whether calls were dropped since the queue was last empty.
	dropping bool
}

// add queues a call. If the queue is full it drops the oldest, since the newest describes the present.
func (c *callbacks) add(call func()) {
	c.mu.Lock()
	full := len(c.queue) == maxQueued
	firstDrop := full && !c.dropping
	if full {
		c.queue, c.dropping = c.queue[1:], true
	}
	c.queue = append(c.queue, call)
	if c.idle == nil {
		c.idle = make(chan struct{})
		go c.serve()
	}
	c.mu.Unlock()

	if firstDrop {
		c.onError(fmt.Errorf("%s is %d calls behind, so the oldest are dropped; it must not block", c.name, maxQueued))
	}
}

func (c *callbacks) serve() {
	for call := c.next(); call != nil; call = c.next() {
		// A goroutine for each call keeps the queue alive if one ends in runtime.Goexit, as t.Fatal does.
		returned := make(chan struct{})
		go func() {
			defer close(returned)
			c.protect(call)
		}()
		<-returned
	}
}

// next returns nil when the queue is empty, which also retires the goroutine.
func (c *callbacks) next() func() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 {
		close(c.idle)
		c.queue, c.idle, c.dropping = nil, nil, false
		return nil
	}
	call := c.queue[0]
	c.queue = c.queue[1:]
	return call
}

// protect makes the call on this goroutine, and survives its panic.
func (c *callbacks) protect(call func()) {
	defer func() {
		if p := recover(); p != nil {
			c.onError(fmt.Errorf("%s panicked: %v\n%s", c.name, p, debug.Stack()))
		}
	}()
	call()
}

// drain waits for the queued calls, and drops those that have not begun when giveUp is closed.
func (c *callbacks) drain(giveUp <-chan struct{}) {
	c.mu.Lock()
	idle := c.idle
	c.mu.Unlock()
	if idle == nil {
		return
	}
	select {
	case <-idle:
	case <-giveUp:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.queue = nil
	}
}

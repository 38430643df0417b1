package conformance

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestAnInterruptEndsTheWaitForTheCluster(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	tries, notYet := 0, errors.New("not yet")
	err := within(ctx, time.Minute, func() error {
		tries++
		time.AfterFunc(time.Millisecond, interrupt) // during the pause
		return notYet
	})
	if tries != 1 || !errors.Is(err, notYet) {
		t.Errorf("got %v after %d tries", err, tries)
	}
}

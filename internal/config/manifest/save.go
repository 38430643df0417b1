package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Save is SaveUntil for a command that has nothing to list. An interrupt waits for the file at hand.
func (e Edits) Save() error {
	ctx, stop := UntilInterrupted(context.Background())
	defer stop()
	_, err := e.SaveUntil(ctx)
	return err
}

// UntilInterrupted returns a context that a signal ends, in place of ending the process.
func UntilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// SaveUntil writes the files, until ctx ends, and returns those that it has changed. An error names them too.
// If some edit can't be made, or some file is read-only, it writes none.
func (e Edits) SaveUntil(ctx context.Context) (changed []string, err error) {
	texts, err := e.texts(ctx)
	if err != nil {
		return nil, Stopped(err)
	}
	files := slices.Sorted(maps.Keys(texts))
	for _, file := range files {
		if err := Writable(file); err != nil {
			return nil, Stopped(fmt.Errorf("%s: %w", file, err))
		}
	}
	for i, file := range files {
		err := context.Cause(ctx)
		if err == nil {
			err = save(file, texts[file])
		}
		if errors.Is(err, errDamaged) {
			i++
		}
		if err != nil {
			return files[:i], Stopped(err, files[:i]...)
		}
	}
	return files, nil
}

// Stopped adds to an error which files had been changed by then.
func Stopped(err error, changed ...string) error {
	if len(changed) == 0 {
		return fmt.Errorf("%w; no file has changed", err)
	}
	return fmt.Errorf("%w; only these files have changed:\n%s", err, Indent(strings.Join(changed, "\n")))
}

// Writable returns why a file must not be changed in place.
func Writable(file string) error {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Mode().Perm()&0o222 == 0: // root could open it all the same
		return errors.New("the file is read-only")
	}
	opened, err := os.OpenFile(file, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return opened.Close()
}

var encodingsByMark = map[string]encoding.Encoding{
	"\xef\xbb": unicode.UTF8BOM, "\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

var errDamaged = errors.New("the file is damaged, as its old text couldn't be put back")

// save writes into the file itself, which so keeps its owner, mode, ACL and hard links on every system. A copy that
// is renamed over it would not, and could be left behind.
func save(file string, text []byte) error {
	opened, err := os.OpenFile(file, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer opened.Close() // Sync has reported what this could
	old, err := io.ReadAll(opened)
	if marked := encodingsByMark[string(old[:min(2, len(old))])]; err == nil && marked != nil {
		text, err = marked.NewEncoder().Bytes(text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	err = overwrite(opened, text)
	if err != nil && overwrite(opened, old) != nil {
		return fmt.Errorf("%w; %w", err, errDamaged)
	}
	return err
}

// overwrite truncates last, so that on a full disk the old text still has its room.
func overwrite(file *os.File, text []byte) error {
	if _, err := file.WriteAt(text, 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(text))), file.Sync())
}

//go:build unix

package cli

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestAPipeIsReadOnlyIfItIsNamed(t *testing.T) {
	dir := folder(t, map[string]string{"a.yaml": read(sample), "crd.yaml": read(crd), "link.yaml": "-> pipe.yaml"})
	must(0, syscall.Mkfifo(dir+"/pipe.yaml", 0o600))
	expect(t, run("", "validate", "-f", dir, dir), 0, "1 allowed")

	substituted := func(text string) string {
		out, in, err := os.Pipe()
		must(0, err)
		t.Cleanup(func() { out.Close() })
		must(in.WriteString(text))
		must(0, in.Close())
		return fmt.Sprint("/dev/fd/", out.Fd())
	}
	expect(t, run("", "validate", "-f", substituted(read(crd)), substituted(read(sample))), 0, "1 allowed")
	expect(t, run("", "convert", "-f", example, "--to", "v2", "--write", substituted(backupHead)), 2,
		"not a regular file")
}

func TestConvertWriteKeepsTheFileItself(t *testing.T) {
	dir := folder(t, map[string]string{"a.yaml": backupHead})
	file := dir + "/a.yaml"
	_ = os.Chown(file, 1234, 5678) // only root may
	must(0, os.Link(file, dir+"/hard"))
	before := must(os.Stat(file)).Sys().(*syscall.Stat_t)
	expect(t, run("", "convert", "-f", example, "--to", "v2", "--write", dir), 0)
	after := must(os.Stat(file)).Sys().(*syscall.Stat_t)
	if after.Uid != before.Uid || after.Gid != before.Gid || after.Mode != before.Mode {
		t.Errorf("the file was %+v, and is %+v", before, after)
	}
	if entries := must(os.ReadDir(dir)); len(entries) != 2 || !strings.Contains(read(dir+"/hard"), "/v2") {
		t.Errorf("the folder has %v, and the hard link %q", entries, read(dir+"/hard"))
	}
}

func TestConvertWriteNamesTheChangedFilesWhenThereIsNoRoom(t *testing.T) {
	const room = 2 << 20 // the limit is on every file of this process, the log of go test among them
	full := backupHead + "spec:\n  image: a\n---\n#"
	full += strings.Repeat(" ", room-len(full))
	dir := folder(t, map[string]string{"a.yaml": backupHead, "b.yaml": full, "c.yaml": backupHead})
	var limit syscall.Rlimit
	must(0, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: limit.Max}))
	got := run("", "convert", "-f", example, "--to", "v2", "--write", dir)
	must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	expect(t, got, 2, "b.yaml: file too large; only these files have changed:\n    "+dir+"/a.yaml\n")
	if got.Stdout != dir+"/a.yaml\n" || read(dir+"/b.yaml") != full || read(dir+"/c.yaml") != backupHead {
		t.Errorf("a later file has changed, or the list is wrong: %q", got.Stdout)
	}
}

func TestAnInterruptedConvertWriteSaysSo(t *testing.T) {
	pipe := t.TempDir() + "/pipe.yaml"
	must(0, syscall.Mkfifo(pipe, 0o600))
	done := make(chan result)
	go func() { done <- run("", "convert", "-f", example, "--to", "v2", "--write", pipe) }()
	writer := must(os.OpenFile(pipe, os.O_WRONLY, 0)) // this returns once the command reads
	defer writer.Close()
	must(0, syscall.Kill(os.Getpid(), syscall.SIGINT))
	expect(t, <-done, 2, "interrupt", "no file has changed")
}

package outdir

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/turncoat/turncoat/internal/base/document"
)

// The umask alone decides who else may read or write.
const (
	fileMode   = 0o666
	folderMode = 0o777
)

// Make makes a folder and proves that it takes files, so that a bad path is found before anything is spent.
func Make(path string) error {
	err := os.MkdirAll(filepath.Clean(path), folderMode)
	if err != nil {
		return badFolder(path, "this cannot be made a folder", err)
	}
	probe, err := createTemp(path, fileMode)
	if errors.Is(err, fs.ErrPermission) {
		return badFolder(path, "no file can be written to this folder", err)
	}
	if err != nil {
		return fmt.Errorf("write to %s: %w", path, withoutPath(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// notAFolder gives an error if something other than a folder is at a path.
func notAFolder(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		return badFolder(path, "this cannot be made a folder", errors.New("it is a file"))
	}
	return nil
}

func badFolder(path, what string, cause error) error {
	return &document.Error{File: path, Cause: what + ": " + withoutPath(cause).Error(), Fix: "give another path"}
}

// withoutPath drops the path from a system error, for a message that names the user's own path instead.
func withoutPath(err error) error {
	failure, ok := errors.AsType[*fs.PathError](err)
	if ok {
		return failure.Err
	}
	return err
}

// createTemp is os.CreateTemp with a mode, less the umask.
func createTemp(folder string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(filepath.Join(folder, ".turncoat-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

// A file is yet to be written.
type file struct {
	entry
	write   func(io.Writer) error
	private bool
}

// Writing gives what writes some data, for [Folder.AddStream].
func Writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// A staging is files that are whole on the disk under temporary names, each with the path that it is to have.
type staging []Move

// stage writes files under temporary names, and fills in their hashes. After an error, none of them is left.
func stage(folder string, files []file) (staging, error) {
	err := Make(folder)
	if err != nil {
		return nil, err
	}
	var staged staging
	for i, file := range files {
		path := filepath.Join(folder, filepath.FromSlash(file.Name))
		mode := fs.FileMode(fileMode)
		if file.private {
			mode = 0o600
		}
		temp, err := createTemp(folder, mode)
		if err == nil {
			staged = append(staged, Move{From: temp.Name(), To: path})
			files[i].Hash, err = fill(temp, file.write)
		}
		if err != nil {
			staged.discard()
			return nil, fmt.Errorf("write %s: %w", path, withoutPath(err))
		}
	}
	return staged, nil
}

// fill writes and closes a file, and gives its hash.
func fill(temp *os.File, write func(io.Writer) error) (string, error) {
	hash := sha256.New()
	buffer := bufio.NewWriterSize(io.MultiWriter(temp, hash), 1<<16)
	err := cmp.Or(write(buffer), buffer.Flush(), temp.Sync(), temp.Close())
	return hex.EncodeToString(hash.Sum(nil)), err
}

func (s staging) install() error {
	for _, move := range s {
		err := os.MkdirAll(filepath.Dir(move.To), folderMode)
		if err != nil {
			return err
		}
		err = os.Rename(move.From, move.To)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s staging) discard() {
	for _, move := range s {
		_ = os.Remove(move.From) // it is gone if it was installed
	}
}

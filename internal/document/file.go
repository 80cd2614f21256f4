package document

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 8 << 20

// ReadText reads a text file as UTF-8 with Unix line ends, whether it was saved so or as UTF-16, with a byte order
// mark, or with other line ends.
func ReadText(path string) ([]byte, error) { return ReadData(path, MaxBytes) }

// ReadData is [ReadText] with another limit on the text's size. Either unpacks a file whose name ends in .gz.
func ReadData(path string, limit int) ([]byte, error) {
	data, err := readAtMost(path, int64(limit)+1)
	var failure *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &Error{File: path, Cause: "no such file", Fix: "check the path"}
	case errors.As(err, &failure):
		return nil, &Error{File: path, Cause: "cannot be read: " + failure.Err.Error()}
	case err != nil:
		return nil, &Error{File: path, Cause: "cannot be unpacked: " + err.Error(), Fix: "fetch it again, or drop .gz from its name if it is plain text"}
	case len(data) > limit:
		return nil, &Error{File: path, Cause: fmt.Sprintf("is larger than the limit of %d MiB", limit>>20)}
	}
	return toUTF8(path, data)
}

func readAtMost(path string, n int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var text io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if text, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(io.LimitReader(text, n))
}

func toUTF8(path string, data []byte) (text []byte, err error) {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		data, err = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder().Bytes(data)
	case starts("\xff\xfe"), starts("\xfe\xff"), len(data) > 3 && data[0] != 0 && data[1] == 0 && data[3] == 0:
		data, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	case len(data) > 3 && data[0] == 0 && data[1] != 0 && data[2] == 0:
		data, err = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	}
	if err != nil {
		return nil, &Error{File: path, Cause: "cannot be decoded: " + err.Error(), Fix: "save it as UTF-8"}
	}
	data = bytes.TrimLeft(data, "\ufeff")
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	line := 0
	for row := range bytes.Lines(data) {
		line++
		if !utf8.Valid(row) || bytes.IndexByte(row, 0) >= 0 {
			return nil, &Error{File: path, Line: line, Cause: "this is not UTF-8 or UTF-16 text", Fix: "save it as UTF-8"}
		}
	}
	return data, nil
}

// WriteFile writes a file whole or not at all, making its folder if need be.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".turncoat-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Chmod(0o644), temp.Sync(), temp.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return os.Rename(temp.Name(), path)
}

// Beside resolves a path that a file names: relative to that file's folder, and with either kind of slash.
func Beside(file, path string) string {
	path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/"))
	if filepath.IsAbs(path) {
		return path
	}
	folder := filepath.Dir(file)
	// Join would cancel ".." against a folder that is a link, which the system does not.
	if target, err := filepath.EvalSymlinks(folder); err == nil && !filepath.IsLocal(path) {
		folder = target
	}
	return filepath.Join(folder, path)
}

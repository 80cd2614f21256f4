package pgtest

import (
	"io"
	"net"
	"net/url"
	"testing"
)

// Listen serves each connection to a new port on loopback, and gives its address.
func Listen(t testing.TB, serve func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// Relay gives a URL that reaches a database through pass, which sees all that a client sends, and may change it. It says
// whether the server gets that, and whether the connection is then cut.
func Relay(t testing.TB, location string, pass func(sent []byte) (forward, cut bool)) string {
	t.Helper()
	u, err := url.Parse(location)
	if err != nil {
		t.Fatal(err)
	}
	target := u.Host
	u.Host = Listen(t, func(client net.Conn) {
		server, err := net.Dial("tcp", target)
		if err != nil {
			return // the client finds its connection closed
		}
		defer server.Close()
		go func() {
			_, _ = io.Copy(client, server)
			_ = client.Close()
		}()
		for buffer := make([]byte, 1<<16); ; {
			n, err := client.Read(buffer)
			forward, cut := pass(buffer[:n])
			if cut {
				_ = client.Close()
			}
			if forward {
				_, _ = server.Write(buffer[:n])
			}
			if cut || err != nil {
				return
			}
		}
	})
	u.RawQuery = "sslmode=disable"
	return u.String()
}

package main

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"time"
)

// listenOnExtraPorts accepts TCP connections on the ports 9000 to 9002.
func listenOnExtraPorts() error {
	for port := 9000; port <= 9002; port++ {
		listener, err := net.Listen("tcp", fmt.Sprint(":", port))
		if err != nil {
			return err
		}
		go func() {
			for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
				_ = connection.Close()
			}
		}()
	}
	return nil
}

// printConnectivity prints one character for each target, which is tcp/HOST:PORT or udp/HOST:PORT: + if it responds, and - if not.
func printConnectivity(targets []string) {
	results := make([]string, len(targets))
	var group sync.WaitGroup
	for index, target := range targets {
		group.Go(func() {
			protocol, address, _ := strings.Cut(target, "/")
			results[index] = map[bool]string{true: "+", false: "-"}[connect(protocol, address) == nil]
		})
	}
	group.Wait()
	fmt.Println(strings.Join(results, ""))
}

func connect(protocol, address string) error {
	const timeout = 800 * time.Millisecond
	connection, err := net.DialTimeout(protocol, address, timeout)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	if protocol == "tcp" {
		return nil
	}
	if err := connection.SetDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	if _, err := connection.Write([]byte("x")); err != nil {
		return err
	}
	_, err = connection.Read(make([]byte, 1))
	return err
}

// Command probe is the workload of the end-to-end tests. Without arguments it serves its host name on
// port 8080, after noting it in /data if that is there. Given a URL, it prints what is there, waiting for it
// if need be. Given "echo HOST:PORT", it exchanges large packets with another probe. Given "dawdle DURATION",
// it waits that long and then counts its input. "write FILE TEXT" and "read FILE" access a file, and
// "connect TARGET..." is described at printConnectivity.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	var try func() error
	switch {
	case len(os.Args) == 1:
		log.Fatal(serve())
	case len(os.Args) == 2:
		try = func() error { return show(os.Args[1]) }
	case os.Args[1] == "connect":
		printConnectivity(os.Args[2:])
		return
	case os.Args[1] == "write":
		try = func() error { return os.WriteFile(os.Args[2], []byte(os.Args[3]), 0o600) }
	case os.Args[1] == "read":
		content, err := os.ReadFile(os.Args[2])
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(string(content))
		return
	case os.Args[1] == "dawdle":
		try = func() error { return dawdle(os.Args[2]) }
	default:
		try = func() error { return echo(os.Args[2]) }
	}
	var err error
	for range 45 {
		if err = try(); err == nil {
			return
		}
		time.Sleep(time.Second)
	}
	log.Fatal(err)
}

func serve() error {
	name, _ := os.Hostname()
	if _, err := os.Stat("/data"); err == nil {
		if err := os.WriteFile("/data/"+name, nil, 0o600); err != nil {
			return err
		}
	}
	if err := listenOnExtraPorts(); err != nil {
		return err
	}
	go func() { log.Fatal(echoDatagrams()) }()
	http.HandleFunc("POST /", echoBody)
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprintf(w, "%s saw %s", name, r.RemoteAddr) })
	return (&http.Server{Addr: ":8080", ReadHeaderTimeout: time.Minute}).ListenAndServe()
}

func show(url string) error {
	response, err := (&http.Client{Timeout: 2 * time.Second}).Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}

func dawdle(duration string) error {
	delay, err := time.ParseDuration(duration)
	if err != nil {
		return err
	}
	time.Sleep(delay)
	size, err := io.Copy(io.Discard, os.Stdin)
	fmt.Println(size)
	return err
}

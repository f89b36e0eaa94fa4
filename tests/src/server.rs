//! An HTTP server on loopback that stops when it is dropped.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use tiny_http::{Header, Response};

pub struct Request {
    pub path: String,
    pub authorization: String,
    pub body: Vec<u8>,
}

pub struct Answer {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            headers: vec![("content-type".into(), content_type.into())],
            body: body.into(),
        }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn not_found() -> Self {
        Self { status: 404, ..Self::new("application/json", "{}") }
    }
}

pub struct Server(Arc<tiny_http::Server>);

impl Server {
    /// Starts a server that answers each request on a thread of its own.
    pub fn start(handle: impl Fn(Request) -> Answer + Clone + Send + 'static) -> Self {
        let socket = socket2::Socket::from(TcpListener::bind("127.0.0.1:0").unwrap());
        // Otherwise a reply that takes two writes waits 40 ms.
        socket.set_tcp_nodelay(true).unwrap();
        let server = tiny_http::Server::from_listener(TcpListener::from(socket), None).unwrap();
        let server = Arc::new(server);
        let listener = Arc::clone(&server);
        thread::spawn(move || {
            for request in listener.incoming_requests() {
                let handle = handle.clone();
                thread::spawn(move || serve(request, handle));
            }
        });
        Self(server)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.server_addr())
    }
}

fn serve(mut request: tiny_http::Request, handle: impl Fn(Request) -> Answer) -> io::Result<()> {
    let mut body = Vec::new();
    request.as_reader().read_to_end(&mut body)?;
    let path = request.url().split('?').next().unwrap_or_default().to_owned();
    let header = request.headers().iter().find(|header| header.field.equiv("authorization"));
    let authorization = header.map(|header| header.value.to_string()).unwrap_or_default();

    let answer = handle(Request { path, authorization, body });
    let mut response = Response::from_data(answer.body).with_status_code(answer.status);
    for (name, value) in answer.headers {
        response.add_header(Header::from_bytes(name, value).unwrap());
    }
    request.respond(response)
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

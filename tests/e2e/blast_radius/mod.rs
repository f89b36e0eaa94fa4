mod explain;
mod predictions;
mod session;

// Calls to the server. Each carries the token from the page's own address.

const token = new URLSearchParams(location.search).get("token");

export function address(path, parameters = {}) {
  const url = new URL(path, location.href);
  for (const [name, value] of Object.entries({ ...parameters, token })) {
    url.searchParams.set(name, value);
  }
  return url.href;
}

export async function request(path, parameters, options) {
  const response = await fetch(address(path, parameters), options).catch(() => {
    throw new Error("The server does not answer. Start “frustule review” again: all that was shown as saved is kept.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  const message = typeof detail === "string" ? detail : `The server refused that (${response.status}).`;
  throw Object.assign(new Error(message), { status: response.status });
}

export async function get(name, parameters) {
  return (await request(`api/${name}`, parameters)).json();
}

export async function post(name, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(`api/${name}`, {}, options)).json();
}

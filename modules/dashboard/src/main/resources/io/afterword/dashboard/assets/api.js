// The JSON API. The token lives in this tab's session storage, and never in a URL or a cookie.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const TOKEN = "afterword.token";

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const setToken = (token) => sessionStorage.setItem(TOKEN, token);

/** A query string without the absent parameters. */
export function query(parameters = {}) {
  const text = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null)).toString();
  return text && `?${text}`;
}

export const get = (path, parameters) => send(`api/${path}${query(parameters)}`, { method: "GET" });

export const post = (path, parameters = {}) =>
  send(`api/${path}`, { method: "POST", body: JSON.stringify(parameters) });

async function send(url, request) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(TOKEN)}`;
  const response = await fetch(url, { ...request, headers }).catch(() => {
    throw new ApiError(0, "The server cannot be reached.");
  });
  const body = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!response.ok) throw new ApiError(response.status, body.error);
  return body;
}

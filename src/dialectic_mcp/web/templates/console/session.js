// The session, and the first load of a page.
//
// A browser sends a cookie to every port of its host, so the session is none. It is kept in local storage,
// which belongs to one port, and goes in a header of each request. A browser that opens an address cannot
// send that header, so the server gives it an empty page, which asks again.
"use strict";

const SESSION_KEY = `dialectic-session ${document.body.dataset.home}`;

const byId = (id) => document.getElementById(id);
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const session = () => localStorage.getItem(SESSION_KEY) ?? "";

const ownHeaders = () => ({
  "Dialectic-Session": session(),
  "Dialectic-Zone": Intl.DateTimeFormat().resolvedOptions().timeZone ?? "",
});

function request(url, { headers, ...options } = {}) {
  return fetch(url, { ...options, headers: { ...headers, ...ownHeaders() } });
}

/** Fill the empty page. It blocks, so that the browser scrolls to a fragment or a former place as usual. */
function fillPage() {
  const asking = new XMLHttpRequest();
  asking.open("GET", location.href, false);
  for (const [name, value] of Object.entries(ownHeaders())) asking.setRequestHeader(name, value);
  asking.send();
  const page = parse(asking.responseText);
  document.title = page.title;
  document.body.replaceWith(page.body);
}

/** Keep the session that a sign-in has begun and go on, or else fill this page. */
function openPage() {
  const { session: begun, next } = document.body.dataset;
  if (begun) localStorage.setItem(SESSION_KEY, begun);
  if (next) location.replace(next);
  else fillPage();
}

async function signOut(form) {
  await request(form.action, { method: "POST" });
  localStorage.removeItem(SESSION_KEY);
  location.reload();
}

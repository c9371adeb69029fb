package dfo

// SelectorQuery is for the renderings that no fetch asks for.
var SelectorQuery = Rendering.selectorQuery

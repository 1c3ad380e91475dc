* Counts the terms of the SIZE-th Laplacian of log det g, for a Hessian metric g.
* A term is a graph: a node is a derivative of the potential, and an edge is an inverse metric.
#-
Off statistics;
Symbols n, t(:1);
Dimension n;
Indices p, q, w;
CTensors edge(symmetric), node, fresh, first, second;

* Leibniz's rule, as the term of first order in t: the new leg joins a node, or splits an edge.
#procedure differentiate(leg)
  id edge(p?, q?) = edge(p, q) - t*edge(p, w)*edge(w, q)*fresh(w)*`leg'(w);
  id node(p?) = node(p) + t*node(p)*`leg'(p);
  id fresh(p?) = node(p);
  Multiply 1/t;
  id 1/t = 0;
  sum w;
  .sort
#endprocedure

Local power = node(w)*edge(w, w)*first(w);
sum w;
#do step = 1, `SIZE'
  #if `step' > 1
    #call differentiate(first)
  #endif
  #call differentiate(second)
  id first(p?)*second(q?) = edge(p, q);
  .sort
  renumber 1;
  .sort
#enddo
#$terms = termsin_(power);
#write "RESULT %$", $terms
.end

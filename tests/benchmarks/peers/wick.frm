* Counts the terms of the Gaussian mean of (T u u u)^SIZE, for a symmetric T.
* A term is a graph: a node is one T, and an edge is a covariance.
#-
Off statistics;
Symbol n;
Dimension n;
Vectors t1,...,t`SIZE';
Indices node1,...,node`SIZE';
CTensor edge(symmetric);

Local moment = dd_(t1,...,t`SIZE', t1,...,t`SIZE', t1,...,t`SIZE');
#do a = 1, `SIZE'
  #do b = 1, `a'
    id t`a'.t`b' = edge(node`a', node`b');
  #enddo
#enddo
sum node1,...,node`SIZE';
.sort
renumber 1;
.sort
#$terms = termsin_(moment);
#write "RESULT %$", $terms
.end
